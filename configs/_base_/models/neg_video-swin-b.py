_base_ = './neg_video-swin-s.py'

model = dict(
    backbone=dict(
        arch=dict(embed_dims=128, num_heads=[4, 8, 16, 32]),
        pretrained='https://github.com/SwinTransformer/storage/releases/download/v1.0.4/'
        'swin_base_patch244_window877_kinetics400_22k.pth',
    ),
    neck=dict(in_channels=[256, 512, 1024]),
    mask_decoder=dict(in_channels=128),
)
