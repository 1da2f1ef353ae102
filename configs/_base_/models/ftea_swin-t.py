# FTEA as its paper describes it.
_base_ = './mttr_swin-t.py'

model = dict(
    type='FTEA',
    # Its own arguments stay at their defaults, so that another `type` alone can take its place.
    mask_decoder=dict(type='StackedMaskDecoder'),
    criterion=dict(
        assigner=dict(
            match_costs=[
                dict(type='TrackDiceCost', weight=5.0),
                dict(type='ReferenceCost', weight=5.0, positives_only=True),
            ]
        ),
        loss_ref=dict(loss_weight=5.0),
        loss_diversity=dict(type='DiversityLoss', loss_weight=0.07, penalty='l1'),
    ),
)
