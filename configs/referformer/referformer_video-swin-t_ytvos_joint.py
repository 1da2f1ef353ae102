_base_ = ['../_base_/recipes/referformer_joint.py', '../_base_/backbones/video-swin-t.py']

model = _base_.backbone_parts
