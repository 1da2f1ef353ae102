data_root = '{{$RVOS_DATA:data}}/a2d_sentences'

train_dataloader = dict(
    batch_size=2,
    num_workers=4,
    sampler=dict(type='DefaultSampler', shuffle=True),
    dataset=dict(
        type='A2DSentencesDataset',
        data_root=data_root,
        split='train',
        num_frames=8,
        expressions_per_item=1,
        pipeline=[
            dict(type='FlipClip', prob=0.5),
            dict(type='ResizeClip', short_side=320, max_long_side=576),
            dict(type='PackClip'),
        ],
    ),
)
# A2D has no validation split, so a checkpoint chosen by validation is chosen on the test set.
test_dataloader = dict(
    batch_size=1,  # padding would make a clip's result depend on its batch
    num_workers=2,
    sampler=dict(type='DefaultSampler', shuffle=False),
    dataset=dict(
        type='A2DSentencesDataset',
        data_root=data_root,
        split='test',
        num_frames=8,
        test_mode=True,
        pipeline=[
            dict(type='ResizeClip', short_side=320, max_long_side=576, with_masks=False),
            dict(type='PackClip'),
        ],
    ),
)
val_dataloader = test_dataloader
test_evaluator = val_evaluator = dict(type='A2DMetric')
test_cfg = dict(type='TestLoop')
val_cfg = dict(type='ValLoop')
