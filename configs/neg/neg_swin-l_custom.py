# Fine-tunes on your own videos: see docs/fine_tuning.md.
_base_ = ['../_base_/models/neg_swin-l.py', '../_base_/recipes/neg_custom.py']

model = dict(
    class_head=dict(restart_for_fine_tuning=False), test_cfg=dict(window=36, resize='logits')
)
load_from = 'referformer_swin-l_ytvos_joint'
