# ReferFormer's pre-training: 8 GPUs with 2 images each.
_base_ = ['../datasets/refcoco.py', '../schedules/adamw_12e.py', '../default_runtime.py']

auto_scale_lr = dict(enable=False, base_batch_size=16)
