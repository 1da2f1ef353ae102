_base_ = ['../_base_/models/referformer_swin-l.py', '../_base_/recipes/referformer_refcoco.py']

model = dict(
    data_preprocessor=dict(test_size_divisor=32),
    text_encoder=dict(frozen=False),
    test_cfg=dict(all_queries=True),
)
