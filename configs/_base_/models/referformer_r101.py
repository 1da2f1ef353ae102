_base_ = './referformer_r50.py'

model = dict(
    backbone=dict(
        image_model=dict(depth=101),
        pretrained='https://download.pytorch.org/models/resnet101-63fe2227.pth',
    )
)
