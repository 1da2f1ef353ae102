# The FTEA paper's Ref-YouTube-VOS recipe on Ref-DAVIS17, which it does not use: 2 GPUs.
_base_ = [
    '../_base_/models/ftea_swin-t.py',
    '../_base_/datasets/davis17.py',
    '../_base_/schedules/adamw_30e.py',
    '../_base_/default_runtime.py',
]

model = dict(test_cfg=dict(window=36, exclusive=True))
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.5))))
auto_scale_lr = dict(enable=False, base_batch_size=2)
