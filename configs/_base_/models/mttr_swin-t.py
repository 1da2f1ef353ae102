model = dict(
    type='MTTR',
    data_preprocessor=dict(type='ClipDataPreprocessor'),
    backbone=dict(
        type='VideoSwin',
        # The first three stages of Video Swin-T, whose drop path rises to 0.1 over all 12 blocks.
        arch=dict(embed_dims=96, depths=[2, 2, 6], num_heads=[3, 6, 12]),
        out_indices=(0, 1, 2),
        drop_path_rate=0.1 * 9 / 11,
        pretrained='https://github.com/SwinTransformer/storage/releases/download/v1.0.4/'
        'swin_tiny_patch244_window877_kinetics400_1k.pth',
    ),
    text_encoder=dict(type='TextEncoder', name='FacebookAI/roberta-base', frozen=True, dropout=0.1),
    transformer=dict(type='MultimodalTransformer', in_channels=384, num_queries=50, dropout=0.1),
    kernel_head=dict(type='KernelHead'),
    reference_head=dict(type='ReferenceHead'),
    mask_decoder=dict(type='FPNMaskDecoder', skip_channels=(192, 96)),
    criterion=dict(
        type='TrackCriterion',
        assigner=dict(
            type='TrackAssigner',
            match_costs=[
                dict(type='TrackDiceCost', weight=5.0),
                dict(type='ReferenceCost', weight=2.0),
            ],
        ),
        loss_dice=dict(type='mmdet.DiceLoss', naive_dice=True, eps=1.0, loss_weight=5.0),
        loss_focal=dict(type='mmdet.FocalLoss', gamma=2.0, alpha=0.25, loss_weight=2.0),
        loss_ref=dict(type='ReferenceLoss', loss_weight=2.0),
    ),
)
