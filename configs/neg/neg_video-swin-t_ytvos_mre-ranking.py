# Table 2c: the Single RE model, with a group's most confident expression answering for all.
_base_ = './neg_video-swin-t_ytvos_single-re.py'

model = dict(test_cfg=dict(groups='rank'))
test_dataloader = dict(dataset=dict(groups=dict(_delete_=True, size=2)))
