_base_ = './adamw_70e.py'

train_cfg = dict(max_epochs=30)
param_scheduler = [dict(type='MultiStepLR', by_epoch=True, milestones=[20], gamma=0.4)]
