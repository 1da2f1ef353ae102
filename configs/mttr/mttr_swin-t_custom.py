# Fine-tunes on your own videos: see docs/fine_tuning.md.
_base_ = ['../_base_/models/mttr_swin-t.py', '../_base_/recipes/mttr_custom.py']

model = dict(test_cfg=dict(window=36))
load_from = 'mttr_swin-t_ytvos'
