_base_ = ['../_base_/models/neg_swin-l.py', '../_base_/recipes/neg_ytvos.py']

model = dict(test_cfg=dict(text_as_written=True, resize='logits'))
load_from = 'work_dirs/referformer_swin-l_refcoco/epoch_12.pth'
