_base_ = './referformer.py'

model = dict(
    backbone=dict(
        arch=dict(depths=[2, 2, 18, 2]),
        with_cp=True,
        pretrained='https://github.com/SwinTransformer/storage/releases/download/v1.0.4/'
        'swin_small_patch244_window877_kinetics400_1k.pth',
    )
)
