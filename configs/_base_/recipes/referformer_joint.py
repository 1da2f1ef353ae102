# ReferFormer's joint training, on Ref-YouTube-VOS and on clips made of the RefCOCOs' images.
_base_ = './referformer_ytvos.py'

videos = _base_.train_dataloader.dataset
images = dict(
    data_root='{{$RVOS_DATA:data}}/coco',
    split='train',
    expressions_per_item=1,
    pipeline=[dict(type='PseudoClip', num_frames=videos.num_frames), *videos.pipeline],
)
train_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type='ConcatDataset',
        datasets=[
            *(dict(images, type=f'RefCOCO{kind}Dataset') for kind in ('', 'Plus', 'g')),
            videos,
        ],
    )
)
train_cfg = dict(max_epochs=12)
_base_.param_scheduler[0].milestones = [8, 10]
