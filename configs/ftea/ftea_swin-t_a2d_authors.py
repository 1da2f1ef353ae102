# FTEA as its authors' code builds and trains it. Their released checkpoint fits this config.
_base_ = [
    '../_base_/models/mttr_swin-t.py',
    '../_base_/datasets/a2d.py',
    '../_base_/schedules/adamw_70e.py',
    '../_base_/default_runtime.py',
]

model = dict(
    type='FTEA',
    text_encoder=dict(dropout=0.0),
    transformer=dict(dropout=0.0),
    mask_decoder=dict(type='StackedMaskDecoder', residual='after_norm', output_kernel_size=3),
    criterion=dict(
        loss_diversity=dict(
            type='DiversityLoss', loss_weight=0.007, layers='last', scaled=True, penalty=None
        )
    ),
    test_cfg=dict(all_queries=True),
)
_base_.train_dataloader.dataset.pipeline.insert(-1, dict(type='ColorJitterClip'))
train_cfg = dict(max_epochs=200)
optim_wrapper = dict(optimizer=dict(lr=4e-5))
auto_scale_lr = dict(enable=False, base_batch_size=4)
