_base_ = ['../_base_/models/referformer_video-swin-b.py', '../_base_/recipes/referformer_ytvos.py']

model = dict(test_cfg=dict(text_as_written=True, resize='logits'))
load_from = 'work_dirs/referformer_video-swin-b_refcoco/epoch_12.pth'
