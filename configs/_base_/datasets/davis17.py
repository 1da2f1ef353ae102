data_root = '{{$RVOS_DATA:data}}/ref-davis'

train_dataloader = dict(
    batch_size=1,
    num_workers=4,
    sampler=dict(type='DefaultSampler', shuffle=True),
    dataset=dict(
        type='RefDAVIS17Dataset',
        data_root=data_root,
        split='train',
        num_frames=8,
        expressions_per_item=1,
        pipeline=[
            dict(type='FlipClip', prob=0.5),
            dict(type='ResizeClip', short_side=360, max_long_side=640),
            dict(type='PackClip'),
        ],
    ),
)

test_dataloader = dict(
    batch_size=1,  # padding would make a clip's result depend on its batch
    num_workers=2,
    sampler=dict(type='DefaultSampler', shuffle=False),
    dataset=dict(
        type='RefDAVIS17Dataset',
        data_root=data_root,
        split='val',
        test_mode=True,
        pipeline=[
            dict(type='ResizeClip', short_side=360, max_long_side=640, with_masks=False),
            dict(type='PackClip'),
        ],
    ),
)
val_dataloader = test_dataloader
test_evaluator = val_evaluator = [
    dict(type='DAVISMetric', protocol=name) for name in ('unsupervised', 'own-object')
]
test_cfg = dict(type='TestLoop')
val_cfg = dict(type='ValLoop')
