# A small ReferFormer that learns colour and motion from single expressions about generated shapes.
_base_ = '../referformer/referformer_video-swin-t_ytvos.py'

width = 32
layers = dict(embed_dims=width, num_heads=4, feedforward_channels=64, dropout=0.0)
model = dict(
    backbone=dict(
        arch=dict(_delete_=True, embed_dims=24, depths=[2, 2, 1], num_heads=[8, 8, 4]),
        out_indices=(0, 1, 2),
        window_size=(2, 4, 4),
        mlp_ratio=2.0,
        drop_path_rate=0.0,
        pretrained=None,
    ),
    text_encoder=dict(
        name='sentence-transformers/all-MiniLM-L6-v2',
        embed_dims=width,
        dropout=0.0,
        use_pooler=False,
    ),
    neck=dict(in_channels=[48, 96], out_channels=width, num_outs=2, norm_cfg=dict(num_groups=4)),
    early_fusion=dict(embed_dims=width, num_heads=4),
    transformer=dict(
        **layers,
        num_queries=1,
        num_levels=2,
        num_points=2,
        num_encoder_layers=1,
        num_decoder_layers=1,
    ),
    class_head=dict(embed_dims=width),
    kernel_head=dict(embed_dims=width),
    mask_decoder=dict(**layers, in_channels=24, reductions=(4, 2, 1)),
)
load_from = None

work_dir = 'work_dirs/pairs'
ambiguous_shapes = dict(counts=dict(pretrain=3000, train=600, valid=100), size=64, seed=0)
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
