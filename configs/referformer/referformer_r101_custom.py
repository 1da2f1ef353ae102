# Fine-tunes on your own videos: see docs/fine_tuning.md.
_base_ = ['../_base_/models/referformer_r101.py', '../_base_/recipes/referformer_custom.py']

model = dict(
    class_head=dict(restart_for_fine_tuning=False), test_cfg=dict(window=36, resize='logits')
)
load_from = 'referformer_r101_ytvos_joint'
