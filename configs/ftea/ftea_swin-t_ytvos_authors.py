# FTEA as its authors' code trains it: 2 GPUs with 2 clips each.
_base_ = [
    '../_base_/models/ftea_swin-t_authors.py',
    '../_base_/datasets/ytvos_windows.py',
    '../_base_/schedules/adamw_30e.py',
    '../_base_/default_runtime.py',
]

train_dataloader = dict(batch_size=2)
optim_wrapper = dict(optimizer=dict(lr=4e-5))
auto_scale_lr = dict(enable=False, base_batch_size=4)
