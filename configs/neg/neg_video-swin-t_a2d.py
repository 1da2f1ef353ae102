# NEG's network on A2D-Sentences, which has one expression per object. Not in the paper.
_base_ = ['../_base_/models/neg.py', '../_base_/recipes/referformer_a2d.py']

model = dict(data_preprocessor=dict(test_size_divisor=32), test_cfg=dict(all_queries=True))
load_from = 'work_dirs/referformer_video-swin-t_refcoco/epoch_12.pth'
