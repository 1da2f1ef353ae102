# Fine-tunes on your own videos: see docs/fine_tuning.md.
_base_ = ['../_base_/models/ftea_swin-t.py', '../_base_/recipes/mttr_custom.py']

model = dict(test_cfg=dict(window=36))
load_from = None  # no released file has the paper's form, so give a checkpoint of your own
