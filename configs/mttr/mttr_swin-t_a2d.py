# MTTR's recipe with 10 frames: 2 GPUs with 3 clips each.
_base_ = [
    '../_base_/models/mttr_swin-t.py',
    '../_base_/datasets/a2d.py',
    '../_base_/schedules/adamw_70e.py',
    '../_base_/default_runtime.py',
]

model = dict(test_cfg=dict(all_queries=True))
train_dataloader = dict(batch_size=3, dataset=dict(num_frames=10))
val_dataloader = test_dataloader = dict(dataset=dict(num_frames=10))
auto_scale_lr = dict(enable=False, base_batch_size=6)
