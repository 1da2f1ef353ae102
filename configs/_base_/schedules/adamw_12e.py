_base_ = './adamw_6e.py'

train_cfg = dict(max_epochs=12)
param_scheduler = [dict(type='MultiStepLR', by_epoch=True, milestones=[8, 10], gamma=0.1)]
