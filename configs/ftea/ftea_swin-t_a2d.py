# The FTEA paper's recipe: 2 GPUs with 2 clips each.
_base_ = [
    '../_base_/models/ftea_swin-t.py',
    '../_base_/datasets/a2d.py',
    '../_base_/schedules/adamw_70e.py',
    '../_base_/default_runtime.py',
]

model = dict(test_cfg=dict(all_queries=True))
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.5))))
auto_scale_lr = dict(enable=False, base_batch_size=4)
