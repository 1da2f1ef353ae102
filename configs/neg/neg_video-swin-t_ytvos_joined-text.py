# The Single RE model, reading a group's expressions as one string.
_base_ = './neg_video-swin-t_ytvos_single-re.py'

model = dict(test_cfg=dict(groups='join'))
test_dataloader = dict(dataset=dict(groups=dict(_delete_=True, size=2)))
