# NEG's network on the RefCOCOs, tested on pairs of an object's sentences. Not in the paper.
_base_ = '../referformer/referformer_video-swin-t_refcoco.py'

model = dict(
    type='NEG',
    expression_fusion=dict(type='TokenFusion'),
    transformer=dict(num_points=16),
    criterion=dict(l1_weight=0.0, giou_weight=0.0),
)
_base_.model.criterion.assigner.match_costs[2].update(l1_weight=0.0, giou_weight=0.0)
load_from = 'work_dirs/referformer_video-swin-t_refcoco/epoch_12.pth'
train_dataloader = dict(
    sampler=dict(type='ExpressionGroupSampler', group_size=2),
    dataset=dict(_base_.train_set, _delete_=True, type='RefCOCODataset'),
)
val_dataloader = test_dataloader = dict(dataset=dict(groups=dict(size=2)))
