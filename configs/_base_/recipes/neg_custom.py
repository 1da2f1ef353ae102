# Fine-tuning on your own videos, with NEG's pairs of expressions and its smaller frames.
_base_ = './referformer_custom.py'

_base_.train_dataloader.dataset.pipeline[3].max_long_side = 448
train_dataloader = dict(sampler=dict(type='ExpressionGroupSampler', group_size=2))
test_dataloader = dict(dataset=dict(groups=dict(size=2)))
