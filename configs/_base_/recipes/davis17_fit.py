# Fitting five sequences of Ref-DAVIS17 on a CPU, and scoring on the same five.
_base_ = './referformer_davis17.py'

videos = dict(
    type='RefDAVIS17Dataset',
    data_root='{{$RVOS_DATA:data}}/ref-davis',
    split='val',
    videos=['bmx-trees', 'dogs-jump', 'blackswan', 'car-shadow', 'dog'],
)
resize = dict(type='ResizeClip', short_side=128, max_long_side=224)
train_dataloader = dict(
    batch_size=2,
    num_workers=0,
    dataset=dict(
        **videos,
        num_frames=1,
        expressions_per_item=3,
        sampling='windows',
        pipeline=[resize, dict(type='PackClip')],
    ),
)
test_dataloader = dict(
    num_workers=0,
    dataset=dict(**videos, pipeline=[dict(**resize, with_masks=False), dict(type='PackClip')]),
)
test_evaluator = [dict(type='DAVISMetric', protocol='own-object')]

auto_scale_lr = None  # the total batch is the loader's, with no accumulation
train_cfg = dict(max_epochs=2)
param_scheduler = [
    dict(type='LinearLR', start_factor=0.01, by_epoch=False, end=100),
    dict(type='CosineAnnealingLR', begin=1, eta_min_ratio=0.2, convert_to_iter_based=True),
]
rates = {'transformer': 0.5, 'backbone': 0.25, 'text_encoder.projection': 3.0}
optim_wrapper = dict(
    type='AmpOptimWrapper',
    dtype='bfloat16',
    optimizer=dict(lr=2e-4, fused=True),
    paramwise_cfg=dict(custom_keys={name: dict(lr_mult=rate) for name, rate in rates.items()}),
)
