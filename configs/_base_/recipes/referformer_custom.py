# Fine-tuning on your own videos: see docs/fine_tuning.md.
_base_ = ['../datasets/ytvos.py', '../schedules/adamw_500_steps.py', '../default_runtime.py']

data_root = '{{$RVOS_DATA:data}}/custom'
custom = dict(type='CustomVideosDataset', data_root=data_root)
train_dataloader = dict(dataset=custom)
_base_.train_dataloader.dataset.pipeline[1].keep_hues = True  # "the red car" must stay red
test_dataloader = dict(dataset=dict(**custom, split='val'))

# With no loader or evaluator of its own, validation takes those of the test.
val_cfg = dict(type='ValLoop')
default_hooks = dict(logger=dict(interval=10), checkpoint=dict(max_keep_ckpts=1, save_best='JF'))
auto_scale_lr = dict(enable=False, base_batch_size=2)
