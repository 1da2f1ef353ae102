_base_ = ['../_base_/recipes/referformer_refcoco.py', '../_base_/backbones/r50.py']

model = _base_.backbone_parts
