import json
import shutil
from collections import Counter

import numpy as np
import pytest

from rvos_mm.datasets import ExpressionGroupSampler, FlipClip, RefYouTubeVOSDataset
from rvos_mm.datasets.frame_sampling import frames_around
from rvos_mm.datasets.grouping import ExpressionGrouper
from rvos_mm.errors import DataError
from rvos_mm.structures import Expression, expression_groups
from tests.helpers import damage

META = 'meta_expressions/train/meta_expressions.json'


@pytest.fixture
def root(generated_data, tmp_path):
    return shutil.copytree(generated_data / 'ref-youtube-vos', tmp_path / 'ytvos')


def training_set(root, **options):
    return RefYouTubeVOSDataset(
        data_root=root,
        split='train',
        num_frames=5,
        sampling='anchors',
        expressions_per_item=1,
        **options,
    )


def test_real_validation_file_gives_the_202_videos_and_guesses_pairs_with_care(shared, tmp_path):
    real = shared / 'data/ref-youtube-vos'
    rows = json.loads((real / 'valid_samples_metadata.json').read_text())
    (tmp_path / 'meta_expressions').symlink_to(real / 'meta_expressions')
    for video, frames in {video: frames for video, frames, _ in rows}.items():
        (folder := tmp_path / 'valid/JPEGImages' / video).mkdir(parents=True)
        for frame in frames:
            (folder / f'{frame}.jpg').touch()

    def groups_by_video(**groups):
        dataset = RefYouTubeVOSDataset(data_root=tmp_path, split='valid', groups=groups)
        items = dataset.load_data_list()
        assert {v.id: v.frame_names for v in dataset.videos} == {v: frames for v, frames, _ in rows}
        ours = {(v.id, each.id, each.text) for v in dataset.videos for each in v.expressions}
        assert ours == {(video, each['exp_id'], each['exp']) for video, _, each in rows}
        return Counter(max(map(len, expression_groups(item['expressions']))) for item in items)

    assert groups_by_video(size=2) == {1: 202}
    assert groups_by_video(size=2, guess_pairs=True) == {1: 8, 2: 194}


@pytest.mark.parametrize(('num_frames', 'length'), [(30, 5), (30, 1), (4, 5), (1, 5), (2, 8)])
def test_a_clip_is_sorted_and_holds_its_anchor_and_near_frames(num_frames, length):
    np.random.seed(0)
    for anchor in range(num_frames):
        clip = frames_around(anchor, num_frames, length)
        assert (len(clip), clip) == (length, sorted(clip))
        assert anchor in clip and clip[0] >= 0 and clip[-1] < num_frames
        assert sum(abs(frame - anchor) <= 3 for frame in clip) >= min(3, length)


def test_groups_follow_the_objects_or_the_users_file(tmp_path):
    expressions = [
        Expression(str(id_), 'a', (object_id,)) for id_, object_id in enumerate([1, 2, 1, 1])
    ]
    assert expression_groups(ExpressionGrouper(2)('v', expressions)) == [[0, 2], [1], [3]]
    (file := tmp_path / 'groups.json').write_text('{"v": [[1, "3"]], "w": [[7]]}')
    assert expression_groups(ExpressionGrouper(2, file)('v', expressions)) == [[0], [1, 3], [2]]
    with pytest.raises(DataError, match='expression 7 of w is unknown'):
        ExpressionGrouper(2, file)('w', expressions)


def test_an_epoch_reads_each_expression_once_in_groups_that_change(root):
    meta = json.loads((root / META).read_text())
    for each in meta['videos']['train00000']['expressions'].values():
        each['obj_id'] = '1' if each['obj_id'] != '4' else '4'  # 6 expressions, and 2
    del meta['videos']['train00000']['expressions']['0']
    (root / META).write_text(json.dumps(meta))
    dataset = training_set(root)
    sampler, epochs = ExpressionGroupSampler(dataset, seed=0), []
    for epoch in range(2):
        sampler.set_epoch(epoch)
        epochs.append({frozenset(group) for group in sampler})
        assert len(sampler) == len(epochs[-1]) == 3 + 1 + 4
        assert sorted(index for group in sampler for index in group) == list(range(15))
    assert epochs[0] != epochs[1]
    for group in sampler:
        expressions = dataset[group].expressions
        assert expression_groups(expressions) == [list(range(len(group)))]
        assert len({each.object_ids for each in expressions}) == 1


def test_ranks_share_out_the_same_groups(root, monkeypatch):
    shares = []
    for rank in range(2):
        monkeypatch.setattr('mmengine.dataset.sampler.get_dist_info', lambda rank=rank: (rank, 2))
        shares += ExpressionGroupSampler(training_set(root, pipeline=[FlipClip()]), seed=0)
    assert sorted(index for group in shares for index in group) == list(range(16))


def test_each_generated_expression_fits_two_objects_and_the_pair_one(root):
    expressions = RefYouTubeVOSDataset(data_root=root, split='valid')[0].expressions
    assert set(Counter(each.text for each in expressions).values()) == {2}
    assert (
        len({(a.text, b.text) for a, b in zip(expressions[::2], expressions[1::2], strict=True)})
        == 4
    )


@pytest.mark.parametrize(
    ('path', 'content', 'message'),
    [
        ('train/JPEGImages/train00001/00001.jpg', None, '00001 is missing from .*train00001'),
        (META, '{"videos": ', 'cannot be read as JSON'),
        (META, '{"videos": {"v": {"frames": []}}}', 'video v, should hold frames and expressions'),
        (
            META,
            '{"videos": {"train00000": {"frames": [0], "expressions": {"0": {"exp": ""}}}}}',
            'is empty',
        ),
    ],
)
def test_bad_data_is_named(root, path, content, message):
    damage(root / path, content)
    with pytest.raises(DataError, match=message):
        training_set(root)
