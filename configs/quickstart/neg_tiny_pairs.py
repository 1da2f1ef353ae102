# Fine-tunes the small ReferFormer on pairs of expressions, each of which is ambiguous alone.
_base_ = './referformer_tiny_pairs.py'

fusion = dict(embed_dims=_base_.width, feedforward_channels=128, dropout=0.0)
model = dict(
    type='NEG',
    expression_fusion=dict(type='TokenFusion', **fusion),
    transformer=dict(num_points=4),
    criterion=dict(l1_weight=0.0, giou_weight=0.0),
)
_base_.model.criterion.assigner.match_costs[2].update(l1_weight=0.0, giou_weight=0.0)
load_from = f'work_dirs/pairs/epoch_{_base_.epochs}.pth'
work_dir = 'work_dirs/pairs_neg'

train_dataloader = dict(
    batch_size=8,
    sampler=dict(type='ExpressionGroupSampler', group_size=2),
    dataset=dict(split='train', expressions_per_item=1),
)
test_dataloader = dict(dataset=dict(groups=dict(size=2)))

train_cfg = dict(max_epochs=1)
param_scheduler = [dict(type='CosineAnnealingLR', by_epoch=True, convert_to_iter_based=True)]
optim_wrapper = dict(optimizer=dict(lr=5e-4))
