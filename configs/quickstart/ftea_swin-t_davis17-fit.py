# A check that full-size FTEA learns on real video, within reach of a CPU: it is fitted to five
# sequences of the validation split and scored on the same five. This is no benchmark result.
_base_ = '../ftea/ftea_swin-t_davis17.py'

model = dict(
    backbone=dict(
        pretrained='hf://timm/swin_tiny_patch4_window7_224.ms_in1k/model.safetensors',
        drop_path_rate=0.0,
    ),
    text_encoder=dict(dropout=0.0),
    transformer=dict(dropout=0.0),
    mask_decoder=dict(dropout=0.0),
    test_cfg=dict(window=2),
)

videos = dict(split='val', videos=['bmx-trees', 'dogs-jump', 'blackswan', 'car-shadow', 'dog'])
resize = dict(type='ResizeClip', short_side=160, max_long_side=288)
train_dataloader = dict(
    batch_size=2,
    num_workers=0,
    dataset=dict(**videos, num_frames=2, pipeline=[resize, dict(type='PackClip')]),
)
test_dataloader = dict(
    num_workers=0,
    dataset=dict(**videos, pipeline=[dict(**resize, with_masks=False), dict(type='PackClip')]),
)
val_dataloader = val_evaluator = val_cfg = None

epochs = 4
train_cfg = dict(max_epochs=epochs)
param_scheduler = [
    dict(type='LinearLR', start_factor=0.01, by_epoch=False, end=100),
    dict(type='CosineAnnealingLR', begin=epochs // 2, end=epochs, convert_to_iter_based=True),
]
optim_wrapper = dict(dtype='bfloat16', optimizer=dict(lr=2e-4, fused=True))
