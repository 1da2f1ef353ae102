# MTTR's recipe with 8 frames, which FTEA is compared with: 3 GPUs with 2 clips each.
_base_ = './mttr_swin-t_a2d.py'

train_dataloader = dict(batch_size=2, dataset=dict(num_frames=8))
val_dataloader = test_dataloader = dict(dataset=dict(num_frames=8))
