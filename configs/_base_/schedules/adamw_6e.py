train_cfg = dict(type='WholeBatchTrainLoop', max_epochs=6, val_interval=1)
param_scheduler = [dict(type='MultiStepLR', by_epoch=True, milestones=[3, 5], gamma=0.1)]
optim_wrapper = dict(
    type='OptimWrapper',
    optimizer=dict(type='AdamW', lr=1e-4, weight_decay=5e-4),
    constructor='GroupingConstructor',
    paramwise_cfg=dict(
        custom_keys=dict(backbone=dict(lr_mult=0.5), language_model=dict(lr_mult=0.1))
    ),
    clip_grad=dict(max_norm=0.1),
)
