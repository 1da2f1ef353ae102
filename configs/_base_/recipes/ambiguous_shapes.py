# Learning generated shapes from single expressions, within minutes on a CPU.
_base_ = './referformer_ytvos.py'

work_dir = 'work_dirs/pairs'
ambiguous_shapes = dict(counts=dict(pretrain=3000, train=600, valid=100), size=64, seed=0)
pretraining = dict(backbone_steps=1000)  # by compare_fusions.py
data_root = f'{work_dir}/data'
train_dataloader = dict(
    batch_size=4,
    num_workers=0,
    dataset=dict(
        data_root=data_root,
        split='pretrain',
        num_frames=2,
        sampling='windows',
        expressions_per_item=None,
        pipeline=[dict(type='FlipClip'), dict(type='PackClip')],
    ),
)
test_dataloader = dict(
    num_workers=0, dataset=dict(data_root=data_root, pipeline=[dict(type='PackClip')])
)

epochs = 2
auto_scale_lr = None  # the total batch is the loader's, with no accumulation
train_cfg = dict(max_epochs=epochs)
param_scheduler = [
    dict(type='LinearLR', start_factor=0.01, by_epoch=False, end=100),
    dict(type='CosineAnnealingLR', begin=epochs // 2, end=epochs, convert_to_iter_based=True),
]
optim_wrapper = dict(
    _delete_=True,
    type='OptimWrapper',
    # At 2e-3 the model may ignore the text until the rate has fallen.
    optimizer=dict(type='AdamW', lr=7e-4, weight_decay=1e-4, fused=True),
    constructor='GroupingConstructor',
    # Only these tables tell Video Swin's frames apart, so motion is learnt as fast as they are.
    paramwise_cfg=dict(custom_keys=dict(relative_position_bias_table=dict(lr_mult=30))),
    clip_grad=dict(max_norm=1.0),
)
default_hooks = dict(logger=dict(interval=100), checkpoint=dict(max_keep_ckpts=1))
