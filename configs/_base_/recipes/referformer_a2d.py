# ReferFormer's fine-tuning on A2D-Sentences: 8 GPUs with 2 clips each.
_base_ = './referformer_ytvos.py'

a2d = dict(type='A2DSentencesDataset', data_root='{{$RVOS_DATA:data}}/a2d_sentences', num_frames=5)
train_dataloader = dict(batch_size=2, dataset=dict(**a2d, sampling='anchor'))
_base_.test_dataloader.dataset.pipeline[0].max_long_side = 640
test_dataloader = dict(dataset=dict(**a2d, split='test', sampling='first-occurrence'))
test_evaluator = dict(_delete_=True, type='A2DMetric')
auto_scale_lr = dict(base_batch_size=16)
