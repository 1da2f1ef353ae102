_base_ = ['../_base_/recipes/referformer_refcoco.py', '../_base_/backbones/video-swin-s.py']

model = _base_.backbone_parts
