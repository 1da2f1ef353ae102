# Table 2c's baseline: NEG's fine-tuning with one expression at a time, for twice the epochs.
_base_ = './neg_video-swin-t_ytvos.py'

model = dict(type='ReferFormer', expression_fusion=None)
train_dataloader = dict(sampler=dict(_delete_=True, type='DefaultSampler', shuffle=True))
test_dataloader = dict(dataset=dict(groups=None))
train_cfg = dict(max_epochs=6)
param_scheduler = [dict(type='MultiStepLR', by_epoch=True, milestones=[3, 5], gamma=0.1)]
