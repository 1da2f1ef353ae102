# The Ref-YouTube-VOS recipe on MeViS, where an expression means any number of objects.
_base_ = './mttr_swin-t_ytvos.py'

model = dict(test_cfg=dict(window=36, score_threshold=0.5))
mevis = dict(type='MeViSDataset', data_root='{{$RVOS_DATA:data}}/mevis')
train_dataloader = dict(dataset=mevis)
test_dataloader = dict(dataset=dict(**mevis, split='valid_u'))
