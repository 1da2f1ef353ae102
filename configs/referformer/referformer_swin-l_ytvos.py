_base_ = ['../_base_/recipes/referformer_ytvos.py', '../_base_/backbones/swin-l.py']

model = _base_.backbone_parts
load_from = 'work_dirs/referformer_swin-l_refcoco/epoch_12.pth'
