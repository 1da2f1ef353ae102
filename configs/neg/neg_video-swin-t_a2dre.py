# The NEG paper's Table 4: the Ref-YouTube-VOS model reads each object's two expressions together.
_base_ = './neg_video-swin-t_a2d.py'

test_dataloader = dict(
    dataset=dict(type='A2DreDataset', split='no_appearance+no_spatial', groups=dict(size=2))
)
test_evaluator = dict(prefix='a2dre')
