import json

import numpy as np
from PIL import Image

from rvos_mm.annotated_video import Video
from rvos_mm.datasets import RefYouTubeVOSDataset


def windows_of(root, objects_on_frames, length):
    """The (frames, objects) of each item, for videos whose frames show these objects."""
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
    dataset = RefYouTubeVOSDataset(data_root=str(root), split='train', num_frames=length)
    items = map(dataset.get_data_info, range(len(dataset)))
    return [(item['keys'], [e.object_ids[0] for e in item['expressions']]) for item in items]


def test_a_window_has_the_objects_that_any_of_its_frames_shows(tmp_path):
    videos = dict(a=[[1], [], [], [], [], [2], [], [1]], b=[[], [1, 2]])
    assert windows_of(tmp_path, videos, length=3) == [
        ([0, 1, 2], [1]),
        ([3, 4, 5], [2]),
        ([5, 6, 7], [1, 2]),
        ([0, 1, 1], [1, 2]),
    ]


def test_one_mask_settles_two_windows_that_overlap(tmp_path, monkeypatch):
    decoded, ids_shown = [], Video.ids_shown
    monkeypatch.setattr(Video, 'ids_shown', lambda v, key: decoded.append(key) or ids_shown(v, key))
    assert len(windows_of(tmp_path, dict(a=[[1, 2]] * 10), length=4)) == 3
    assert sorted(decoded) == [0, 6]
