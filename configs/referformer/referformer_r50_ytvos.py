_base_ = ['../_base_/models/referformer_r50.py', '../_base_/recipes/referformer_ytvos.py']

model = dict(test_cfg=dict(text_as_written=True, resize='logits'))
load_from = 'work_dirs/referformer_r50_refcoco/epoch_12.pth'
