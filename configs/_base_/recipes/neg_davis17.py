# Testing the Ref-YouTube-VOS model on Ref-DAVIS17.
_base_ = './neg_ytvos.py'

test_dataloader = dict(
    dataset=dict(type='RefDAVIS17Dataset', data_root='{{$RVOS_DATA:data}}/ref-davis', split='val')
)
# It is assigned, because a list cannot be merged into a dict.
_base_.test_evaluator = [
    dict(type='DAVISMetric', protocol=name) for name in ('unsupervised', 'own-object')
]
