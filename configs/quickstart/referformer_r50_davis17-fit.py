# The first half of a check that full-size NEG learns on real video, within reach of a CPU. It
# stands in for pre-training, on the five sequences that it is scored on: no benchmark result.
_base_ = ['../_base_/models/referformer_r50.py', '../_base_/recipes/davis17_fit.py']

model = dict(
    data_preprocessor=dict(test_size_divisor=32),
    backbone=dict(pretrained='hf://timm/resnet50.tv_in1k/model.safetensors'),
    text_encoder=dict(dropout=0.0),
    transformer=dict(dropout=0.0),
    mask_decoder=dict(dropout=0.0),
    test_cfg=dict(window=1, fill_last_window=False, resize='logits'),
)
