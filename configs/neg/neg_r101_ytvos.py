_base_ = ['../_base_/models/neg_r101.py', '../_base_/recipes/neg_ytvos.py']

model = dict(test_cfg=dict(text_as_written=True, resize='logits'))
load_from = 'work_dirs/referformer_r101_refcoco/epoch_12.pth'
