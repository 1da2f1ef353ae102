# The NEG paper's Table 4: the Ref-YouTube-VOS model reads two expressions as one string.
_base_ = './referformer_video-swin-t_a2d.py'

model = dict(test_cfg=dict(groups='join'))
test_dataloader = dict(
    dataset=dict(type='A2DreDataset', split='no_appearance+no_spatial', groups=dict(size=2))
)
test_evaluator = dict(prefix='a2dre')
