# ReferFormer without its backbone, which a file in `backbones/` adds.
model = dict(
    type='ReferFormer',
    data_preprocessor=dict(type='ClipDataPreprocessor', train_size_divisor=32),
    text_encoder=dict(
        type='TextEncoder',
        name='FacebookAI/roberta-base',
        frozen=True,
        use_pooler=True,
        sine_positions=True,
    ),
    neck=dict(
        type='mmdet.ChannelMapper',
        out_channels=256,
        kernel_size=1,
        num_outs=4,
        bias=True,
        norm_cfg=dict(type='GN', num_groups=32),
        act_cfg=None,
    ),
    early_fusion=dict(type='EarlyFusion'),
    transformer=dict(type='DeformableTransformer', num_queries=5, num_points=4, dropout=0.1),
    class_head=dict(type='ClassHead'),
    kernel_head=dict(type='DynamicConvHead'),
    mask_decoder=dict(type='CrossModalFPN'),
    criterion=dict(
        type='TubeCriterion',
        assigner=dict(
            type='TrackAssigner',
            match_costs=[
                dict(type='TubeScoreCost', weight=2.0),
                dict(type='TubeMaskCost', focal_weight=2.0, dice_weight=5.0),
                dict(type='TubeBoxCost', l1_weight=5.0, giou_weight=2.0),
            ],
        ),
        loss_cls=dict(type='mmdet.FocalLoss', gamma=2.0, alpha=0.25, loss_weight=2.0),
        loss_focal=dict(type='mmdet.FocalLoss', gamma=2.0, alpha=0.25, loss_weight=2.0),
        loss_dice=dict(type='mmdet.DiceLoss', naive_dice=True, eps=1.0, loss_weight=5.0),
        l1_weight=5.0,
        giou_weight=2.0,
    ),
)
