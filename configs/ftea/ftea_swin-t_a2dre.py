# Tests the A2D-Sentences model on A2Dre. Other splits are those of A2Dre+.
_base_ = './ftea_swin-t_a2d.py'

test_dataloader = dict(dataset=dict(type='A2DreDataset', split='non-trivial'))
test_evaluator = dict(prefix='a2dre')
