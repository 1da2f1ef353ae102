# MTTR's Ref-YouTube-VOS recipe on Ref-DAVIS17, which its paper does not use: 8 GPUs.
_base_ = [
    '../_base_/models/mttr_swin-t.py',
    '../_base_/datasets/davis17.py',
    '../_base_/schedules/adamw_30e.py',
    '../_base_/default_runtime.py',
]

model = dict(test_cfg=dict(window=36, exclusive=True))
auto_scale_lr = dict(enable=False, base_batch_size=8)
