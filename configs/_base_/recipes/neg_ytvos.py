# NEG's fine-tuning: a total batch of 8.
_base_ = './referformer_ytvos.py'

_base_.train_dataloader.dataset.pipeline[3].max_long_side = 448
train_dataloader = dict(sampler=dict(type='ExpressionGroupSampler', group_size=2))
test_dataloader = dict(dataset=dict(groups=dict(size=2)))

train_cfg = dict(max_epochs=3)
# ReferFormer's drops, at 3/6 and 5/6 of the run. MultiStepLR would miss a fractional epoch.
param_scheduler = [
    dict(type='ConstantLR', factor=0.1, begin=begin, end=1000, convert_to_iter_based=True)
    for begin in (1.5, 2.5)
]
optim_wrapper = dict(
    optimizer=dict(lr=5e-5), paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=1.0)))
)
