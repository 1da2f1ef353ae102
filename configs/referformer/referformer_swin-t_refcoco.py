_base_ = ['../_base_/recipes/referformer_refcoco.py', '../_base_/backbones/swin-t.py']

model = _base_.backbone_parts
