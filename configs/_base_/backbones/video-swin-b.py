_base_ = './video-swin-s.py'

backbone_parts = dict(
    backbone=dict(
        arch='base',
        pretrained='https://github.com/SwinTransformer/storage/releases/download/v1.0.4/'
        'swin_base_patch244_window877_kinetics400_22k.pth',
    ),
    neck=dict(in_channels=[256, 512, 1024]),
    mask_decoder=dict(in_channels=128),
)
