# ReferFormer's fine-tuning: 8 GPUs with 1 clip each.
_base_ = ['../datasets/ytvos.py', '../schedules/adamw_6e.py', '../default_runtime.py']

auto_scale_lr = dict(enable=False, base_batch_size=8)
