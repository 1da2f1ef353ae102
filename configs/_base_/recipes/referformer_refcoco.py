# ReferFormer's pre-training: 8 GPUs with 2 images each.
_base_ = [
    '../models/referformer.py',
    '../datasets/refcoco.py',
    '../schedules/adamw_12e.py',
    '../default_runtime.py',
]

model = dict(
    data_preprocessor=dict(test_size_divisor=32),
    text_encoder=dict(frozen=False),
    test_cfg=dict(all_queries=True),
)
auto_scale_lr = dict(enable=False, base_batch_size=16)
