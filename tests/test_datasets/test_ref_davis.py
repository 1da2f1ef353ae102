import json
import shutil

import numpy as np
import pytest
from PIL import Image

from rvos_mm.datasets import RefDAVIS17Dataset
from rvos_mm.errors import DataError
from rvos_mm.masks.sources import BinaryMaps, LabelMaps
from rvos_mm.readers.davis import RefDAVIS17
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
    videos = RefDAVIS17Dataset(data_root=real, split='val').videos
    assert len(videos) == len(converted['videos']) == 8
    for video in videos:
        theirs = converted['videos'][video.id]
        assert video.frame_names == theirs['frames']
        assert {each.id: (each.text, str(*each.object_ids)) for each in video.expressions} == {
            id_: (each['exp'].strip(), each['obj_id'])
            for id_, each in theirs['expressions'].items()
        }


def test_real_texts_give_the_244_published_expressions(real):
    rows = json.loads((real / 'valid_samples_metadata.json').read_text())
    texts = RefDAVIS17(real).expressions
    ours = {(video, each.id, each.text) for video in texts for each in texts[video]}
    assert ours == {(video, each['exp_id'], each['exp'].strip()) for video, _, each in rows}
    assert (len(texts), len(ours)) == RefDAVIS17.PUBLISHED['val']


def test_referformers_converted_layout_reads_alike(real, tmp_path):
    (tmp_path / 'valid').mkdir()
    (tmp_path / 'meta_expressions').symlink_to(real / 'meta_expressions')
    for kind in ('JPEGImages', 'Annotations'):
        (tmp_path / 'valid' / kind).symlink_to(real / 'DAVIS' / kind / '480p')
    converted, unzipped = dogs_jump(tmp_path)[0], dogs_jump(real)[0]
    assert {e._replace(text=e.text.strip()) for e in converted.expressions} == set(
        unzipped.expressions
    )
    assert np.array_equal(converted.masks, unzipped.masks)


def test_255_is_the_object_in_2016_and_void_in_2017(shared):
    path = shared / 'data/davis2016/DAVIS/Annotations/480p/motocross-jump/00000.png'
    palette, *_ = (shared / 'data/odd-masks/tennis-palette-255').iterdir()
    for each in (path, palette):
        masks = BinaryMaps({1: [str(each)]}).read([0]).masks
        assert np.array_equal(masks[0, 0], np.array(Image.open(each)) == 255)
    tennis = LabelMaps(sorted(map(str, (shared / 'data/odd-masks/tennis-void').iterdir()))).read(
        [0, 1]
    )
    assert (tennis.ids, sorted(tennis.void.sum(axis=(1, 2)))) == ([1, 2], [168, 225])


@pytest.mark.parametrize(
    ('odd', 'message'),
    [('chair-rgba', r'\(480, 720\)'), ('judo-853-wide', r'\(480, 853\)')],
)
def test_real_odd_masks_are_named(root, shared, odd, message):
    shutil.copyfile(next((shared / 'data/odd-masks' / odd).iterdir()), root / MASKS / '00003.png')
    with pytest.raises(DataError, match=f'00003.png .*{message}'):
        dogs_jump(root)[0]


def test_training_windows_cover_the_video_at_full_length(root):
    dataset = dogs_jump(root, num_frames=8)
    windows = [dataset[index].frame_names for index in range(len(dataset))]
    assert {len(window) for window in windows} == {8}
    assert {int(name) for window in windows for name in window} == set(range(66))


def test_void_is_no_object(root):
    labels = np.array(Image.open(root / MASKS / '00000.png'))
    labels[:2] = 255
    Image.fromarray(labels).save(root / MASKS / '00000.png')
    dataset = dogs_jump(root)
    assert dataset[0].object_ids == [1, 2, 3]
    assert dataset.videos[0].read_objects([0]).void.sum() == labels[:2].size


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
        (f'{FRAMES}/00007.jpg', None, '00007 is missing from .*JPEGImages/480p/dogs-jump'),
        (f'{MASKS}/00065.png', None, '00065 is missing from .*Annotations/480p/dogs-jump'),
        (f'{FRAMES}/00007.jpg', 'x', '00007.jpg cannot be read as an image'),
        ('davis_text_annotations/Davis17_annot1.txt', 'dogs-jump 1 ""', 'line 1: .* is empty'),
        ('davis_text_annotations/Davis17_annot1.txt', 'dogs-jump 9 "a"', 'describes object 9'),
    ],
)
def test_bad_data_is_named(root, path, content, message):
    damage(root / path, content)
    with pytest.raises(DataError, match=message):
        dogs_jump(root)[0]
