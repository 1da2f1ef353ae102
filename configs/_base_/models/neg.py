# NEG on Video Swin-T: ReferFormer with a fusion of expressions, 16 sampling points and no boxes.
_base_ = './referformer.py'

model = dict(
    type='NEG',
    expression_fusion=dict(type='TokenFusion'),
    transformer=dict(num_points=16),
    criterion=dict(
        assigner=dict(
            match_costs=[
                dict(type='TubeScoreCost', weight=2.0),
                dict(type='TubeMaskCost', focal_weight=2.0, dice_weight=5.0),
                dict(type='TubeBoxCost', l1_weight=0.0, giou_weight=0.0),
            ]
        ),
        l1_weight=0.0,
        giou_weight=0.0,
    ),
)
