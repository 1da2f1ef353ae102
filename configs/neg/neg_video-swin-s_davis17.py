_base_ = ['../_base_/models/neg_video-swin-s.py', '../_base_/recipes/neg_davis17.py']

model = dict(
    test_cfg=dict(
        text_as_written=True, resize='logits', window=36, fill_last_window=False, exclusive=True
    )
)
load_from = 'work_dirs/referformer_video-swin-s_refcoco/epoch_12.pth'
