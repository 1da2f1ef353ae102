# Ref-YouTube-VOS with MTTR's fixed windows and sizes.
_base_ = './ytvos.py'

resize = dict(type='ResizeClip', short_side=360, max_long_side=640)
train_dataloader = dict(
    drop_last=False,
    dataset=dict(
        num_frames=8,
        sampling='windows',
        pipeline=[dict(type='FlipClip', prob=0.5), resize, dict(type='PackClip')],
    ),
)
_base_.test_dataloader.dataset.pipeline[0].update(resize)
