# ReferFormer's fine-tuning: 8 GPUs with 1 clip each.
_base_ = [
    '../models/referformer.py',
    '../datasets/ytvos.py',
    '../schedules/adamw_6e.py',
    '../default_runtime.py',
]

model = dict(test_cfg=dict(text_as_written=True, resize='logits'))
auto_scale_lr = dict(enable=False, base_batch_size=8)
