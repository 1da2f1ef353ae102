# FTEA as its authors' code builds and trains it. Their released checkpoint fits this config.
_base_ = [
    '../_base_/models/ftea_swin-t_authors.py',
    '../_base_/datasets/a2d.py',
    '../_base_/schedules/adamw_70e.py',
    '../_base_/default_runtime.py',
]

model = dict(
    text_encoder=dict(dropout=0.0),
    transformer=dict(dropout=0.0),
    test_cfg=dict(all_queries=True),
)
_base_.train_dataloader.dataset.pipeline.insert(-1, dict(type='ColorJitterClip'))
train_cfg = dict(max_epochs=200)
optim_wrapper = dict(optimizer=dict(lr=4e-5))
auto_scale_lr = dict(enable=False, base_batch_size=4)
