# NEG's network on the RefCOCOs, tested on pairs of an object's sentences. Not in the paper.
_base_ = ['../_base_/models/neg.py', '../_base_/recipes/referformer_refcoco.py']

model = dict(
    data_preprocessor=dict(test_size_divisor=32),
    text_encoder=dict(frozen=False),
    test_cfg=dict(all_queries=True),
)
load_from = 'work_dirs/referformer_video-swin-t_refcoco/epoch_12.pth'
train_dataloader = dict(
    sampler=dict(type='ExpressionGroupSampler', group_size=2),
    dataset=dict(_base_.train_set, _delete_=True, type='RefCOCODataset'),
)
val_dataloader = test_dataloader = dict(dataset=dict(groups=dict(size=2)))
