# Ref-YouTube-VOS with ReferFormer's sampling and augmentation.
data_root = '{{$RVOS_DATA:data}}/ref-youtube-vos'

crop = [
    dict(type='ResizeClip', short_side=[400, 500, 600]),
    dict(type='CropClip', min_side=384, max_side=600),
]
train_dataloader = dict(
    batch_size=1,
    num_workers=4,
    drop_last=True,
    sampler=dict(type='DefaultSampler', shuffle=True),
    dataset=dict(
        type='RefYouTubeVOSDataset',
        data_root=data_root,
        split='train',
        num_frames=5,
        sampling='anchors',
        expressions_per_item=1,
        pipeline=[
            dict(type='FlipClip', prob=0.5),
            dict(type='ColorJitterClip', keep_hues=False),
            dict(type='RandomChoice', transforms=[[], crop]),
            dict(
                type='ResizeClip',
                short_side=[288, 320, 352, 392, 416, 448, 480, 512],
                max_long_side=640,
            ),
            dict(type='RequireVisibleObject'),
            dict(type='PackClip'),
        ],
    ),
)

# There is no validation. Testing scores the split if it has masks, and else writes an archive.
test_dataloader = dict(
    batch_size=1,
    num_workers=2,
    sampler=dict(type='DefaultSampler', shuffle=False),
    dataset=dict(
        type='RefYouTubeVOSDataset',
        data_root=data_root,
        split='valid',
        test_mode=True,
        pipeline=[dict(type='ResizeClip', short_side=360, with_masks=False), dict(type='PackClip')],
    ),
)
test_evaluator = dict(type='DAVISMetric', protocol='own-object')
test_cfg = dict(type='ScoreOrSubmitLoop')
