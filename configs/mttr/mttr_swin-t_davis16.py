# Tests the Ref-YouTube-VOS model on Ref-DAVIS16.
_base_ = './mttr_swin-t_ytvos.py'

model = dict(test_cfg=dict(window=36))
test_dataloader = dict(
    dataset=dict(type='RefDAVIS16Dataset', data_root='{{$RVOS_DATA:data}}/ref-davis16', split='val')
)
