_base_ = ['../_base_/recipes/neg_davis17.py', '../_base_/backbones/video-swin-b.py']

model = _base_.backbone_parts
load_from = 'work_dirs/referformer_video-swin-b_refcoco/epoch_12.pth'
