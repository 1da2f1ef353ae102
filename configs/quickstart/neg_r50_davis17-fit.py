# The second half of the check: NEG's fine-tuning, with pairs, 16 points and no box losses.
_base_ = ['../_base_/models/neg_r50.py', '../_base_/recipes/davis17_fit.py']

load_from = 'work_dirs/referformer_r50_davis17-fit/epoch_2.pth'
model = dict(
    data_preprocessor=dict(test_size_divisor=32),
    backbone=dict(pretrained='hf://timm/resnet50.tv_in1k/model.safetensors'),
    text_encoder=dict(dropout=0.0),
    transformer=dict(dropout=0.0),
    mask_decoder=dict(dropout=0.0),
    class_head=dict(restart_for_fine_tuning=False),  # this run is too short to learn it again
    test_cfg=dict(window=1, fill_last_window=False, resize='logits'),
)

train_dataloader = dict(
    batch_size=3,
    sampler=dict(type='ExpressionGroupSampler', group_size=2),
    dataset=dict(expressions_per_item=1),
)
test_dataloader = dict(dataset=dict(groups=dict(size=2)))

train_cfg = dict(max_epochs=1)
param_scheduler = [
    dict(type='LinearLR', start_factor=0.01, by_epoch=False, end=20),
    dict(type='CosineAnnealingLR', convert_to_iter_based=True),
]
optim_wrapper = dict(optimizer=dict(lr=5e-5))
