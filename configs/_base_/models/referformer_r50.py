_base_ = './referformer.py'

model = dict(
    backbone=dict(
        _delete_=True,
        type='PerFrameBackbone',
        image_model=dict(
            _scope_='mmdet',
            type='ResNet',
            depth=50,
            frozen_stages=1,
            norm_cfg=dict(type='FrozenBN'),
        ),
        pretrained='https://download.pytorch.org/models/resnet50-0676ba61.pth',
    ),
    neck=dict(in_channels=[512, 1024, 2048]),
    mask_decoder=dict(in_channels=256),
)
