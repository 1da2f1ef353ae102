_base_ = ['../_base_/models/referformer_r50.py', '../_base_/recipes/referformer_joint.py']

model = dict(test_cfg=dict(text_as_written=True, resize='logits'))
