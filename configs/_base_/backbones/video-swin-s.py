_base_ = './video-swin-t.py'

backbone_parts = dict(
    backbone=dict(
        arch='small',
        with_cp=True,
        pretrained='https://github.com/SwinTransformer/storage/releases/download/v1.0.4/'
        'swin_small_patch244_window877_kinetics400_1k.pth',
    )
)
