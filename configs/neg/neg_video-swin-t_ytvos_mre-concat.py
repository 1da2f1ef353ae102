# Table 2c: the expressions' tokens side by side, with no MLP.
_base_ = './neg_video-swin-t_ytvos.py'

model = dict(expression_fusion=dict(type='TokenConcat'))
