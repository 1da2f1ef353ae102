_base_ = './referformer_swin-t.py'

model = dict(
    backbone=dict(
        image_model=dict(
            embed_dims=192,
            depths=(2, 2, 18, 2),
            num_heads=(6, 12, 24, 48),
            drop_path_rate=0.3,
            with_cp=True,
        ),
        pretrained='https://github.com/SwinTransformer/storage/releases/download/v1.0.0/'
        'swin_large_patch4_window7_224_22k.pth',
    ),
    neck=dict(in_channels=[384, 768, 1536]),
    mask_decoder=dict(in_channels=192),
)
