import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from rvos_mm.datasets import RefDAVIS17Dataset
from rvos_mm.errors import DataError
from tests.helpers import damage

FRAMES, MASKS = 'DAVIS/JPEGImages/480p/dogs-jump', 'DAVIS/Annotations/480p/dogs-jump'


@pytest.fixture
def real(shared):
    return shared / 'data' / 'ref-davis'


@pytest.fixture
def root(real, tmp_path):
    """A writable copy of one sequence."""
    for part in (FRAMES, MASKS, 'DAVIS/ImageSets/2017', 'davis_text_annotations'):
        (tmp_path / part).mkdir(parents=True)
        for path in (real / part).iterdir():
            shutil.copyfile(path, tmp_path / part / path.name)
    return tmp_path


def dogs_jump(root, **options):
    return RefDAVIS17Dataset(data_root=root, split='val', videos=['dogs-jump'], **options)


def test_expressions_and_frames_equal_referformers_conversion(real):
    converted = json.loads((real / 'meta_expressions/valid/meta_expressions.json').read_text())
    items = RefDAVIS17Dataset(data_root=real, split='val').load_data_list()
    assert len(items) == len(converted['videos']) == 8
    for item in items:
        video = converted['videos'][item['video_id']]
        assert [Path(frame).stem for frame, _ in item['files']] == video['frames']
        assert {each.id: (each.text, str(*each.object_ids)) for each in item['expressions']} == {
            id_: (each['exp'].strip(), each['obj_id']) for id_, each in video['expressions'].items()
        }


def test_training_windows_cover_the_video_at_full_length(root):
    dataset = dogs_jump(root, num_frames=8)
    windows = [dataset[index].frame_names for index in range(len(dataset))]
    assert {len(window) for window in windows} == {8}
    assert {int(name) for window in windows for name in window} == set(range(66))


def test_void_is_no_object(root):
    labels = np.array(Image.open(root / MASKS / '00000.png'))
    labels[:2] = 255
    Image.fromarray(labels).save(root / MASKS / '00000.png')
    clip = dogs_jump(root)[0]
    assert clip.object_ids == [1, 2, 3]
    assert clip.void_masks.sum() == labels[:2].size


def test_renamed_and_stray_files_change_nothing(root):
    clean = dogs_jump(root)[0]
    for path in (root / FRAMES).iterdir():
        path.rename(path.with_name(f'{int(path.stem)}.JPG'))
    (root / FRAMES / '.DS_Store').touch()
    assert np.array_equal(dogs_jump(root)[0].frames, clean.frames)


@pytest.mark.parametrize('encoding', ['latin-1', 'utf-8-sig'])
def test_second_annotators_file_opens_as_published_or_with_a_mark(root, encoding):
    (root / 'davis_text_annotations/Davis17_annot2.txt').write_text('dogs-jump 1 "a dog"', encoding)
    assert [e.text for e in dogs_jump(root)[0].expressions if e.annotator == 2] == ['a dog']


@pytest.mark.parametrize(
    ('path', 'content', 'message'),
    [
        (f'{FRAMES}/00007.jpg', None, 'frame .*dogs-jump/00007.jpg is missing'),
        (f'{MASKS}/00065.png', None, 'mask .*dogs-jump/00065.png is missing'),
        (f'{FRAMES}/00007.jpg', 'x', '00007.jpg cannot be read as an image'),
        ('davis_text_annotations/Davis17_annot1.txt', 'dogs-jump 1 ""', 'line 1: .* is empty'),
        ('davis_text_annotations/Davis17_annot1.txt', 'dogs-jump 9 "a"', 'describes object 9'),
    ],
)
def test_bad_data_is_named(root, path, content, message):
    damage(root / path, content)
    with pytest.raises(DataError, match=message):
        dogs_jump(root)[0]
