# A small FTEA for generated moving shapes, which trains from a random start in minutes on a CPU.
# It learns little besides colour; ftea_tiny_look-alikes pre-trains it and learns motion too.
_base_ = '../ftea/ftea_swin-t_a2d.py'

width = 64
model = dict(
    backbone=dict(
        arch=dict(embed_dims=24, depths=[1, 1, 2], num_heads=[2, 2, 4]),
        window_size=(2, 4, 4),
        mlp_ratio=2.0,
        drop_path_rate=0.0,
        pretrained=None,
    ),
    text_encoder=dict(name='sentence-transformers/all-MiniLM-L6-v2', embed_dims=width, dropout=0.0),
    transformer=dict(
        in_channels=96,
        embed_dims=width,
        num_queries=10,
        num_encoder_layers=2,
        num_decoder_layers=2,
        num_heads=4,
        feedforward_channels=128,
        dropout=0.0,
    ),
    kernel_head=dict(embed_dims=width),
    reference_head=dict(embed_dims=width),
    mask_decoder=dict(embed_dims=width, skip_channels=(48, 24), dropout=0.0),
)

work_dir = 'work_dirs/quickstart'
moving_shapes = dict(num_train=2000, num_test=200, size=64, seed=0)
look_alike_videos = 100  # for each attribute, on which `rvos-mm quickstart` scores the model
data = dict(data_root=f'{work_dir}/data', num_frames=2)
train_dataloader = dict(
    batch_size=8,
    num_workers=0,
    dataset=dict(
        **data,
        expressions_per_item=None,
        pipeline=[dict(type='FlipClip'), dict(type='PackClip')],
    ),
)
resize = dict(type='ResizeClip', short_side=64, with_masks=False)  # for videos of other sizes
test_dataloader = dict(
    batch_size=16, num_workers=0, dataset=dict(**data, pipeline=[resize, dict(type='PackClip')])
)
val_dataloader = val_evaluator = val_cfg = None

epochs = 3
auto_scale_lr = None  # the total batch is the loader's, with no accumulation
train_cfg = dict(max_epochs=epochs)
param_scheduler = [
    dict(type='LinearLR', start_factor=0.01, by_epoch=False, end=100),
    dict(type='CosineAnnealingLR', begin=epochs // 2, end=epochs, convert_to_iter_based=True),
]
optim_wrapper = dict(
    _delete_=True,
    type='OptimWrapper',
    optimizer=dict(type='AdamW', lr=1e-3, weight_decay=1e-4, fused=True),
    clip_grad=dict(max_norm=1.0),
)
default_hooks = dict(logger=dict(interval=100), checkpoint=dict(max_keep_ckpts=2))
