# ReferFormer's pre-training data and schedule, which this model's paper does not use.
_base_ = [
    '../_base_/models/mttr_swin-t.py',
    '../_base_/datasets/refcoco.py',
    '../_base_/schedules/adamw_12e.py',
    '../_base_/default_runtime.py',
]

model = dict(test_cfg=dict(all_queries=True))
auto_scale_lr = dict(enable=False, base_batch_size=16)
