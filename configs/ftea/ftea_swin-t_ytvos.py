# The FTEA paper's recipe: 2 GPUs with 1 clip each.
_base_ = [
    '../_base_/models/ftea_swin-t.py',
    '../_base_/datasets/ytvos_windows.py',
    '../_base_/schedules/adamw_30e.py',
    '../_base_/default_runtime.py',
]

optim_wrapper = dict(paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.5))))
auto_scale_lr = dict(enable=False, base_batch_size=2)
