# The Ref-YouTube-VOS recipe on MeViS, where an expression means any number of objects.
_base_ = './neg_video-swin-t_ytvos.py'

# As in MeViS's own baseline, the best query gives the union of an expression's objects.
model = dict(test_cfg=dict(window=36, text_as_written=False))
mevis = dict(type='MeViSDataset', data_root='{{$RVOS_DATA:data}}/mevis')
train_dataloader = dict(dataset=mevis)
test_dataloader = dict(dataset=dict(**mevis, split='valid_u'))
