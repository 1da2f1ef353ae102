# Training on RefCOCO, RefCOCO+ and RefCOCOg together, with ReferFormer's augmentation.
data_root = '{{$RVOS_DATA:data}}/coco'

whole = [dict(type='ResizeClip', short_side=list(range(480, 769, 32)), max_long_side=800)]
cropped = [
    dict(type='ResizeClip', short_side=[400, 500, 600]),
    dict(type='CropClip', min_side=384, max_side=600),
    dict(type='ResizeClip', short_side=[296, 328, 360, 392, 416, 448, 480, 512], max_long_side=640),
]
train_set = dict(
    data_root=data_root,
    split='train',
    expressions_per_item=1,
    pipeline=[
        dict(type='FlipClip', prob=0.5),
        dict(type='RandomChoice', transforms=[whole, cropped]),
        dict(type='RequireVisibleObject'),
        dict(type='PackClip'),
    ],
)
train_dataloader = dict(
    batch_size=2,
    num_workers=4,
    drop_last=True,
    sampler=dict(type='DefaultSampler', shuffle=True),
    dataset=dict(
        type='ConcatDataset',
        datasets=[dict(train_set, type=f'RefCOCO{kind}Dataset') for kind in ('', 'Plus', 'g')],
    ),
)

test_dataloader = dict(
    batch_size=1,  # padding would make an image's result depend on its batch
    num_workers=2,
    sampler=dict(type='DefaultSampler', shuffle=False),
    dataset=dict(
        type='RefCOCODataset',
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
test_evaluator = val_evaluator = dict(type='A2DMetric', prefix='refcoco')
test_cfg = dict(type='TestLoop')
val_cfg = dict(type='ValLoop')
