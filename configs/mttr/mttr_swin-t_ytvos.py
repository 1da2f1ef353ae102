# MTTR's recipe with 12 frames: 4 GPUs with 1 clip each.
_base_ = [
    '../_base_/models/mttr_swin-t.py',
    '../_base_/datasets/ytvos_windows.py',
    '../_base_/schedules/adamw_30e.py',
    '../_base_/default_runtime.py',
]

train_dataloader = dict(dataset=dict(num_frames=12))
auto_scale_lr = dict(enable=False, base_batch_size=4)
