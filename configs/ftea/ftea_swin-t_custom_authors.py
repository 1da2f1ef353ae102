# Fine-tunes on your own videos: see docs/fine_tuning.md.
_base_ = ['../_base_/models/ftea_swin-t_authors.py', '../_base_/recipes/mttr_custom.py']

model = dict(test_cfg=dict(window=36))
load_from = 'ftea_swin-t_a2d_authors'
