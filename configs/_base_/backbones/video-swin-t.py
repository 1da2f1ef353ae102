backbone_parts = dict(
    backbone=dict(
        type='VideoSwin',
        arch='tiny',
        out_indices=(0, 1, 2, 3),
        drop_path_rate=0.2,
        pretrained='https://github.com/SwinTransformer/storage/releases/download/v1.0.4/'
        'swin_tiny_patch244_window877_kinetics400_1k.pth',
    ),
    neck=dict(in_channels=[192, 384, 768]),
    mask_decoder=dict(in_channels=96),
)
