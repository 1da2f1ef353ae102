train_cfg = dict(type='WholeBatchTrainLoop', max_epochs=70, val_interval=1)
param_scheduler = [dict(type='MultiStepLR', by_epoch=True, milestones=[50], gamma=0.4)]
optim_wrapper = dict(
    type='AmpOptimWrapper',
    optimizer=dict(type='AdamW', lr=1e-4, weight_decay=1e-4),
    constructor='GroupingConstructor',
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.1))),
    clip_grad=dict(max_norm=0.1),
)
