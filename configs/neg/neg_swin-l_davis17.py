_base_ = ['../_base_/recipes/neg_davis17.py', '../_base_/backbones/swin-l.py']

model = _base_.backbone_parts
load_from = 'work_dirs/referformer_swin-l_refcoco/epoch_12.pth'
