"""Generated videos in the on-disk forms of every benchmark."""

import json
import pickle
import shutil

import numpy as np
from PIL import Image
from pycocotools import mask as coco_mask
from scipy.io import savemat

from rvos_mm.datasets.ambiguous_shapes import write_ambiguous_shapes
from rvos_mm.datasets.moving_shapes import write_moving_shapes
from rvos_mm.readers.a2d import A2Dre
from rvos_mm.readers.davis import TEXT_FILES


def write_all(root):
    write_ambiguous_shapes(ytvos := root / 'ref-youtube-vos', dict(train=2, valid=2))
    copy_without_masks(ytvos, 'test')
    write_refcocos(ytvos, root / 'coco')
    write_davis(ytvos, root / 'ref-davis')
    write_davis16(ytvos, root / 'ref-davis16')
    write_mevis(ytvos, root / 'mevis')
    write_custom(ytvos, root / 'custom')
    write_jhmdb(ytvos, root / 'jhmdb_sentences')
    write_moving_shapes(root / 'a2d_sentences', num_train=1, num_test=1)
    write_a2dre(root / 'a2dre')


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def rle(mask):
    encoded = coco_mask.encode(np.asfortranarray(mask, dtype=np.uint8))
    return {**encoded, 'counts': encoded['counts'].decode()}


def labels_of(ytvos, video):
    return np.stack(
        [Image.open(p) for p in sorted((ytvos / 'valid/Annotations' / video).iterdir())]
    )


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
        images.append(dict(id=image_id, file_name=name, height=64, width=64))
        labels = np.array(Image.open(ytvos / f'train/Annotations/{video}/00000.png'))
        for label in (1, 2):
            ann_id = 900 + len(annotations)
            annotations.append(dict(id=ann_id, segmentation=rle(labels == label)))
            sentence = dict(sent_id=ann_id, sent=entry['expressions'][str(2 * label - 2)]['exp'])
            for split in [['train'], ['val', 'test', 'testA', 'testB']][image_id]:
                refs.append(
                    dict(ann_id=ann_id, image_id=image_id, split=split, sentences=[sentence])
                )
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
    for split in ('train', 'val'):
        write(root / f'DAVIS/ImageSets/2017/{split}.txt', '\n'.join(videos))
    (root / 'davis_text_annotations').mkdir()
    for annotator, name in enumerate(TEXT_FILES):
        lines = [
            f'{video} {each["obj_id"]} "{each["exp"]}"'
            for video, entry in videos.items()
            for each in list(entry['expressions'].values())[annotator % 2 :: 2]
        ]
        (root / 'davis_text_annotations' / name).write_text('\n'.join(lines))


def copy_without_masks(ytvos, split):
    videos = videos_of(ytvos, 'valid')
    for video in videos.values():
        video['expressions'] = {
            id_: {'exp': each['exp']} for id_, each in video['expressions'].items()
        }
    shutil.copytree(ytvos / 'valid/JPEGImages', ytvos / split / 'JPEGImages')
    write(
        ytvos / f'meta_expressions/{split}/meta_expressions.json', json.dumps(dict(videos=videos))
    )


def write_davis16(ytvos, root):
    video = 'valid00000'
    shutil.copytree(ytvos / 'valid/JPEGImages' / video, root / 'DAVIS/JPEGImages/480p' / video)
    (masks := root / 'DAVIS/Annotations/480p' / video).mkdir(parents=True)
    for index, labels in enumerate(labels_of(ytvos, video)):
        Image.fromarray(labels == 1).convert('L').save(masks / f'{index:05}.png')
    lines = [
        f'/JPEGImages/480p/{video}/0000{i}.jpg /Annotations/480p/{video}/0000{i}.png'
        for i in (0, 1)
    ]
    for split, annotator in [('train', 1), ('val', 2)]:
        write(root / f'DAVIS/ImageSets/480p/{split}.txt', '\n'.join(lines))
        write(root / f'davis_text_annotations/Davis16_annot{annotator}.txt', f'{video} 1 "a shape"')


def write_mevis(ytvos, root):
    """One expression for two objects, of which one leaves; one for one; one for none."""
    video = 'valid00000'
    labels = labels_of(ytvos, video)
    outlines = {'70': [rle(each == 1) for each in labels], '71': [rle(labels[0] == 2), None]}
    for split in ('train', 'valid_u', 'valid'):
        shutil.copytree(ytvos / 'valid/JPEGImages' / video, root / split / 'JPEGImages' / video)
        expressions = {str(id_): dict(exp='the red') for id_ in range(3)}
        if split != 'valid':
            write(root / split / 'mask_dict.json', json.dumps(outlines))
            for expression, ids in zip(expressions.values(), ([70, 71], [71], []), strict=True):
                expression['anno_id'] = ids
        videos = {video: dict(frames=['00000', '00001'], expressions=expressions)}
        write(root / split / 'meta_expressions.json', json.dumps(dict(videos=videos)))


def write_custom(ytvos, root):
    shutil.copytree(ytvos / 'valid/JPEGImages', root / 'videos')
    shutil.copytree(ytvos / 'valid/Annotations', root / 'masks')
    rows = 'valid00000,1,the red\nvalid00000,2+3,"two, moving"\nvalid00001,4,the blue\n'
    for split in ('train', 'val'):
        write(root / f'{split}.csv', f'video,objects,expression\n{rows}')


def write_jhmdb(ytvos, root):
    """One video, with a name like the real ones, and one frame more than it has masks."""
    video = 'a_(b)_f_nm_1'
    (frames := root / 'Rename_Images/wave' / video).mkdir(parents=True)
    for number in (1, 2, 3):
        Image.open(ytvos / f'valid/JPEGImages/valid00000/0000{min(number - 1, 1)}.jpg').save(
            frames / f'{number:05}.png'
        )
    (frames / '._00001.png').touch()
    (masks := root / 'puppet_mask/wave' / video).mkdir(parents=True)
    part_mask = (labels_of(ytvos, 'valid00000') == 1).transpose(1, 2, 0).astype(np.uint8)
    savemat(masks / 'puppet_mask.mat', dict(part_mask=part_mask))
    write(root / 'jhmdb_annotation.txt', f'video_id,query\n{video},the red\n')


def write_a2dre(root):
    header = 'video_id;instance_id;ref_exp;ref_exp_difficulty'
    rows = 'test00000;0;the red;Non-trivial\ntest00000;1;the blue;Trivial'
    write(root / 'RE_categorization/A2D_RE_categorization.csv', f'{header}\n{rows}')
    for name in list(A2Dre.PUBLISHED)[1:]:
        text = f'video_id,instance_id,query\ntest00000;0;red, {name}'
        write(root / f'New_REs/A2D_{name}_new_format_all_non_trivial.txt', text)
