# The Ref-YouTube-VOS recipe on your own videos: see docs/your_own_data.md.
_base_ = './ftea_swin-t_ytvos.py'

model = dict(test_cfg=dict(window=36))
custom = dict(type='CustomVideosDataset', data_root='{{$RVOS_DATA:data}}/custom')
train_dataloader = dict(dataset=custom)
test_dataloader = dict(dataset=dict(**custom, split='val'))
