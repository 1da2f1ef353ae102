_base_ = ['../_base_/models/neg.py', '../_base_/recipes/neg_ytvos.py']

model = dict(test_cfg=dict(text_as_written=True, resize='logits'))
load_from = 'work_dirs/referformer_video-swin-t_refcoco/epoch_12.pth'
