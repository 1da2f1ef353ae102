# ReferFormer's protocol for testing a Ref-YouTube-VOS model on Ref-DAVIS17.
davis17_test = dict(
    model=dict(test_cfg=dict(window=36, fill_last_window=False, exclusive=True)),
    dataloader=dict(
        dataset=dict(
            type='RefDAVIS17Dataset', data_root='{{$RVOS_DATA:data}}/ref-davis', split='val'
        )
    ),
    evaluator=[
        dict(type='DAVISMetric', protocol='unsupervised'),
        dict(type='DAVISMetric', protocol='own-object'),
    ],
)
