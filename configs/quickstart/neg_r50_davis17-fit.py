# The second half of the check: NEG's fine-tuning, with pairs, 16 points and no box losses.
_base_ = './referformer_r50_davis17-fit.py'

load_from = 'work_dirs/referformer_r50_davis17-fit/epoch_2.pth'
model = dict(
    type='NEG',
    expression_fusion=dict(type='TokenFusion'),
    transformer=dict(num_points=16),
    class_head=dict(restart_for_fine_tuning=False),  # this run is too short to learn it again
    criterion=dict(l1_weight=0.0, giou_weight=0.0),
)
_base_.model.criterion.assigner.match_costs[2].update(l1_weight=0.0, giou_weight=0.0)

train_dataloader = dict(
    batch_size=3,
    sampler=dict(type='ExpressionGroupSampler', group_size=2),
    dataset=dict(expressions_per_item=1),
)
test_dataloader = dict(dataset=dict(groups=dict(size=2)))

train_cfg = dict(max_epochs=1)
param_scheduler = [
    dict(type='LinearLR', start_factor=0.01, by_epoch=False, end=20),
    dict(type='CosineAnnealingLR', convert_to_iter_based=True),
]
optim_wrapper = dict(optimizer=dict(lr=5e-5))
