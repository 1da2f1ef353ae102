# An epoch is a fixed number of steps, so that a few labelled frames train for as long as many do.
_base_ = './adamw_6e.py'

train_cfg = dict(max_epochs=10, steps_per_epoch=50)
param_scheduler = [
    dict(type='LinearLR', start_factor=0.1, by_epoch=False, end=20),
    dict(type='CosineAnnealingLR', eta_min_ratio=0.05, convert_to_iter_based=True),
]
optim_wrapper = dict(optimizer=dict(lr=5e-5))
