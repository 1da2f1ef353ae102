_base_ = ['../_base_/models/referformer_r50.py', '../_base_/recipes/referformer_davis17.py']

model = dict(
    test_cfg=dict(
        text_as_written=True, resize='logits', window=36, fill_last_window=False, exclusive=True
    )
)
load_from = 'work_dirs/referformer_r50_refcoco/epoch_12.pth'
