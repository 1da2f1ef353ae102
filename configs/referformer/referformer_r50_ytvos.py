_base_ = ['../_base_/recipes/referformer_ytvos.py', '../_base_/backbones/r50.py']

model = _base_.backbone_parts
load_from = 'work_dirs/referformer_r50_refcoco/epoch_12.pth'
