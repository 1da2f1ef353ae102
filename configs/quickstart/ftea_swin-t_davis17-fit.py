# A check that full-size FTEA learns on real video, within reach of a CPU: it is fitted to five
# sequences of the validation split and scored on the same five. This is no benchmark result.
_base_ = '../ftea/ftea_swin-t_davis17.py'

model = dict(
    backbone=dict(
        pretrained='hf://timm/swin_tiny_patch4_window7_224.ms_in1k/model.safetensors',
        drop_path_rate=0.0,
    ),
    text_encoder=dict(dropout=0.0),
    # ImageNet Swin's unnormalised features would be 15 times the words', and drown them for good.
    # So their projection starts small, and below it learns slowly.
    transformer=dict(dropout=0.0, init_cfg=dict(type='Normal', layer='Conv2d', std=0.002)),
    mask_decoder=dict(dropout=0.0),
    test_cfg=dict(window=1, exclusive=False),
)

videos = dict(split='val', videos=['bmx-trees', 'dogs-jump', 'blackswan', 'car-shadow', 'dog'])
resize = dict(type='ResizeClip', short_side=160, max_long_side=288)
train_dataloader = dict(
    batch_size=2,  # frames, each with one annotator's sentences for all its objects
    num_workers=0,
    dataset=dict(
        **videos, num_frames=1, expressions_per_item=3, pipeline=[resize, dict(type='PackClip')]
    ),
)
test_dataloader = dict(
    num_workers=0,
    dataset=dict(**videos, pipeline=[dict(**resize, with_masks=False), dict(type='PackClip')]),
)
test_evaluator = [dict(type='DAVISMetric', protocol='own-object')]
val_dataloader = val_evaluator = val_cfg = None

epochs = 3
auto_scale_lr = None  # the total batch is the loader's, with no accumulation
train_cfg = dict(max_epochs=epochs)
param_scheduler = [
    dict(type='LinearLR', start_factor=0.01, by_epoch=False, end=200),
    dict(type='CosineAnnealingLR', begin=epochs // 2, end=epochs, convert_to_iter_based=True),
]
rates = {
    'input_projection': 0.05,
    'encoder.layers': 0.25,
    'decoder.layers': 0.25,
    'text_encoder': 3.0,
}
optim_wrapper = dict(
    dtype='bfloat16',
    optimizer=dict(lr=2e-4, fused=True),
    paramwise_cfg=dict(custom_keys={name: dict(lr_mult=rate) for name, rate in rates.items()}),
)
