_base_ = './r50.py'

backbone_parts = dict(
    backbone=dict(
        image_model=dict(depth=101),
        pretrained='https://download.pytorch.org/models/resnet101-63fe2227.pth',
    )
)
