# A small ReferFormer that learns colour and motion from single expressions about generated shapes.
_base_ = ['../_base_/models/referformer.py', '../_base_/recipes/ambiguous_shapes.py']

width = 32
layers = dict(embed_dims=width, num_heads=4, feedforward_channels=64, dropout=0.0)
model = dict(
    backbone=dict(
        arch=dict(embed_dims=24, depths=[2, 2, 1], num_heads=[8, 8, 4]),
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
    test_cfg=dict(resize='logits'),
)
