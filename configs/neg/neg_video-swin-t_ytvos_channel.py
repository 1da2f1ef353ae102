# The other reading of Eq. 3: concatenation along channels.
_base_ = './neg_video-swin-t_ytvos.py'

model = dict(expression_fusion=dict(type='ChannelFusion', group_size=2))
