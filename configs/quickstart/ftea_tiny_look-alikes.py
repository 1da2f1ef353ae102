# The quickstart: the small FTEA learns to tell look-alikes apart by colour, shape and motion.
# `rvos-mm quickstart` generates the data and the pre-trained weights, which training needs.
_base_ = './ftea_tiny_shapes.py'

moving_shapes = dict(num_train=1000, num_test=140, look_alikes=True)
pretraining = dict(backbone_steps=1500, encoder_steps=800)

model = dict(
    init_cfg=dict(
        type='Pretrained',
        checkpoint=f'{_base_.work_dir}/pretrained/weights.pth',
        allow_missing=['*'],  # it has the backbone, the encoder and the projections into that
    ),
    backbone=dict(frozen_stages=3),
)
train_dataloader = dict(dataset=dict(sampling='random-window'))
optim_wrapper = dict(
    optimizer=dict(betas=(0.9, 0.98)),
    constructor='GroupingConstructor',
    paramwise_cfg=dict(custom_keys=dict(projection=dict(lr_mult=0.05))),  # both are fitted already
)
