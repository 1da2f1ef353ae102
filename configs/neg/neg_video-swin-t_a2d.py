# NEG's network on A2D-Sentences, which has one expression per object. Not in the paper.
_base_ = '../referformer/referformer_video-swin-t_a2d.py'

model = dict(
    type='NEG',
    expression_fusion=dict(type='TokenFusion'),
    transformer=dict(num_points=16),
    criterion=dict(l1_weight=0.0, giou_weight=0.0),
)
_base_.model.criterion.assigner.match_costs[2].update(l1_weight=0.0, giou_weight=0.0)
