# The Ref-YouTube-VOS recipe on your own videos: see docs/your_own_data.md.
_base_ = './neg_video-swin-t_ytvos.py'

model = dict(test_cfg=dict(window=36, text_as_written=False))
_base_.train_dataloader.dataset.pipeline[1].keep_hues = True
custom = dict(type='CustomVideosDataset', data_root='{{$RVOS_DATA:data}}/custom')
train_dataloader = dict(dataset=custom)
test_dataloader = dict(dataset=dict(**custom, split='val'))
