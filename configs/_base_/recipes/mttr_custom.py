# Fine-tuning on your own videos, with MTTR's windows, sizes and optimizer.
_base_ = './referformer_custom.py'

resize = dict(type='ResizeClip', short_side=360, max_long_side=640)
train_dataloader = dict(
    dataset=dict(
        num_frames=8,
        sampling='windows',
        pipeline=[dict(type='FlipClip', prob=0.5), resize, dict(type='PackClip')],
    )
)
_base_.test_dataloader.dataset.pipeline[0].update(resize)
optim_wrapper = dict(
    type='AmpOptimWrapper',
    optimizer=dict(weight_decay=1e-4),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.1))),
)
