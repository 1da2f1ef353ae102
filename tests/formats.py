"""Generated videos in the on-disk forms of the RefCOCOs and Ref-DAVIS17."""

import json
import pickle
import shutil

import numpy as np
from PIL import Image
from pycocotools import mask as coco_mask

from rvos_mm.datasets.ambiguous_shapes import write_ambiguous_shapes
from rvos_mm.datasets.ref_davis import TEXT_FILES


def write_all(root):
    write_ambiguous_shapes(ytvos := root / 'ref-youtube-vos', dict(train=2, valid=2))
    write_refcocos(ytvos, root / 'coco')
    write_davis(ytvos, root / 'ref-davis')


def videos_of(ytvos, split):
    return json.loads((ytvos / f'meta_expressions/{split}/meta_expressions.json').read_text())[
        'videos'
    ]


def write_refcocos(ytvos, root):
    """One image for each split, with two described objects."""
    (root / 'train2014').mkdir(parents=True)
    images, annotations, refs = [], [], []
    for image_id, (video, entry) in enumerate(videos_of(ytvos, 'train').items()):
        name = f'COCO_train2014_{image_id:012}.jpg'
        shutil.copy(ytvos / f'train/JPEGImages/{video}/00000.jpg', root / 'train2014' / name)
        images.append(dict(id=image_id, file_name=name))
        labels = np.array(Image.open(ytvos / f'train/Annotations/{video}/00000.png'))
        for label in (1, 2):
            ann_id = 900 + len(annotations)
            rle = coco_mask.encode(np.asfortranarray(labels == label))
            annotations.append(
                dict(id=ann_id, segmentation={**rle, 'counts': rle['counts'].decode()})
            )
            sentence = dict(sent_id=ann_id, sent=entry['expressions'][str(2 * label - 2)]['exp'])
            split = ['train', 'val'][image_id]
            refs.append(dict(ann_id=ann_id, image_id=image_id, split=split, sentences=[sentence]))
    for name, split_by in {'refcoco': 'unc', 'refcoco+': 'unc', 'refcocog': 'umd'}.items():
        (root / name).mkdir()
        (root / name / 'instances.json').write_text(
            json.dumps(dict(images=images, annotations=annotations))
        )
        (root / name / f'refs({split_by}).p').write_bytes(pickle.dumps(refs, protocol=2))


def write_davis(ytvos, root):
    videos = videos_of(ytvos, 'valid')
    for kind in ('JPEGImages', 'Annotations'):
        shutil.copytree(ytvos / 'valid' / kind, root / 'DAVIS' / kind / '480p')
    (root / 'DAVIS/ImageSets/2017').mkdir(parents=True)
    (root / 'DAVIS/ImageSets/2017/val.txt').write_text('\n'.join(videos))
    (root / 'davis_text_annotations').mkdir()
    for annotator, name in enumerate(TEXT_FILES):
        lines = [
            f'{video} {each["obj_id"]} "{each["exp"]}"'
            for video, entry in videos.items()
            for each in list(entry['expressions'].values())[annotator % 2 :: 2]
        ]
        (root / 'davis_text_annotations' / name).write_text('\n'.join(lines))
