model = dict(
    type='MTTR',
    data_preprocessor=dict(
        type='ClipDataPreprocessor',
        mean=[123.675, 116.28, 103.53],
        std=[58.395, 57.12, 57.375],
    ),
    backbone=dict(
        type='VideoSwin',
        # The first three stages of Video Swin-T, whose drop path rises to 0.1 over all 12 blocks.
        arch=dict(embed_dims=96, depths=[2, 2, 6], num_heads=[3, 6, 12]),
        window_size=(8, 7, 7),
        out_indices=(0, 1, 2),
        drop_path_rate=0.1 * 9 / 11,
        pretrained='https://github.com/SwinTransformer/storage/releases/download/v1.0.4/'
        'swin_tiny_patch244_window877_kinetics400_1k.pth',
    ),
    text_encoder=dict(
        type='TextEncoder', name='FacebookAI/roberta-base', embed_dims=256, frozen=True, dropout=0.1
    ),
    transformer=dict(
        type='MultimodalTransformer',
        in_channels=384,
        embed_dims=256,
        num_queries=50,
        num_encoder_layers=3,
        num_decoder_layers=3,
        num_heads=8,
        feedforward_channels=2048,
        dropout=0.1,
    ),
    kernel_head=dict(type='KernelHead', embed_dims=256, kernel_dims=8, num_layers=2),
    reference_head=dict(type='ReferenceHead', embed_dims=256),
    mask_decoder=dict(type='FPNMaskDecoder', embed_dims=256, skip_channels=(192, 96)),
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
