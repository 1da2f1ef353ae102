_base_ = './neg.py'

model = dict(
    backbone=dict(
        _delete_=True,
        type='PerFrameBackbone',
        image_model=dict(
            type='mmdet.SwinTransformer',
            embed_dims=96,
            depths=(2, 2, 6, 2),
            num_heads=(3, 6, 12, 24),
            window_size=7,
            drop_path_rate=0.2,
        ),
        pretrained='https://github.com/SwinTransformer/storage/releases/download/v1.0.0/'
        'swin_tiny_patch4_window7_224.pth',
    ),
    neck=dict(in_channels=[192, 384, 768]),
    mask_decoder=dict(in_channels=96),
)
