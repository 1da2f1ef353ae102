import json
import shutil

import numpy as np
import pytest
from PIL import Image

from rvos_mm.annotated_video import Video
from rvos_mm.datasets import RefYouTubeVOSDataset, window_listing


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv('TORCH_HOME', str(tmp_path / 'torch'))
    return tmp_path / 'data'


@pytest.fixture
def decoded(monkeypatch):
    """The key frames whose masks are read."""
    keys, ids_shown = [], Video.ids_shown
    monkeypatch.setattr(Video, 'ids_shown', lambda v, key: keys.append(key) or ids_shown(v, key))
    return keys


def write_videos(root, **objects_on_frames):
    videos = {}
    for video, frames in objects_on_frames.items():
        for kind in ('JPEGImages', 'Annotations'):
            (root / 'train' / kind / video).mkdir(parents=True)
        for number, ids in enumerate(frames):
            labels = np.zeros((8, 8), dtype=np.uint8)
            for id_ in ids:
                labels[:, 4 * id_ - 4 : 4 * id_ - 1] = id_
            Image.fromarray(labels).save(root / f'train/Annotations/{video}/{number:05}.png')
            Image.new('RGB', (8, 8)).save(root / f'train/JPEGImages/{video}/{number:05}.jpg')
        videos[video] = dict(
            frames=[f'{number:05}' for number in range(len(frames))],
            expressions={id_: dict(exp='a thing', obj_id=id_) for id_ in '12'},
        )
    (folder := root / 'meta_expressions/train').mkdir(parents=True)
    (folder / 'meta_expressions.json').write_text(json.dumps(dict(videos=videos)))


def windows_of(root, length):
    """The frames and the objects of each item."""
    dataset = RefYouTubeVOSDataset(data_root=str(root), split='train', num_frames=length)
    items = map(dataset.get_data_info, range(len(dataset)))
    return [(item['keys'], [e.object_ids[0] for e in item['expressions']]) for item in items]


def test_a_window_has_the_objects_that_any_of_its_frames_shows(root):
    write_videos(root, a=[[1], [], [], [], [], [2], [], [1]], b=[[], [1, 2]])
    assert windows_of(root, length=3) == [
        ([0, 1, 2], [1]),
        ([3, 4, 5], [2]),
        ([5, 6, 7], [1, 2]),
        ([0, 1, 1], [1, 2]),
    ]


def test_one_mask_settles_two_windows_that_overlap(root, decoded):
    write_videos(root, a=[[1, 2]] * 10)
    assert len(windows_of(root, length=4)) == 3
    assert sorted(decoded) == [0, 6]


def test_masks_are_read_again_only_when_they_change(root, decoded, monkeypatch):
    monkeypatch.setattr(window_listing, 'MIN_VIDEOS_TO_CACHE', 1)
    write_videos(root, a=[[1], [2]], b=[[1, 2]])
    files = set(root.rglob('*'))
    first = windows_of(root, length=1)
    decoded.clear()
    assert windows_of(root, length=1) == first == [([0], [1]), ([1], [2]), ([0], [1, 2])]
    assert not decoded
    assert set(root.rglob('*')) == files

    (root / 'train/Annotations/a/00000.png').unlink()
    shutil.copy(root / 'train/Annotations/b/00000.png', root / 'train/Annotations/a')
    assert windows_of(root, length=1)[0] == ([0], [1, 2])
    assert len(decoded) == 2


def test_a_damaged_or_unwritable_cache_changes_nothing(root, monkeypatch):
    monkeypatch.setattr(window_listing, 'MIN_VIDEOS_TO_CACHE', 1)
    write_videos(root, a=[[1], [2]])
    expected = windows_of(root, length=1)
    (file,) = root.parent.glob('torch/**/*.json')
    file.write_text('{"cut off')
    assert windows_of(root, length=1) == expected
    monkeypatch.setenv('TORCH_HOME', str(file))
    assert windows_of(root, length=1) == expected
