# FTEA as its authors' code builds it.
_base_ = './mttr_swin-t.py'

model = dict(
    type='FTEA',
    mask_decoder=dict(type='StackedMaskDecoder', residual='after_norm', output_kernel_size=3),
    criterion=dict(
        loss_diversity=dict(
            type='DiversityLoss', loss_weight=0.007, layers='last', scaled=True, penalty=None
        )
    ),
)
