import json
import shutil
from collections import Counter, defaultdict
from pathlib import Path

import av
import cv2
import h5py
import numpy as np
import pytest
from torch.utils.data import DataLoader

from rvos_mm.datasets import A2DSentencesDataset
from rvos_mm.datasets.moving_shapes import COLORS, write_moving_shapes
from rvos_mm.errors import DataError
from rvos_mm.readers.a2d import A2Dre, A2DSentences, H5Masks
from rvos_mm.video import VideoFile

TABLE = 'text_annotations/a2d_annotation.txt'
MASKS = 'text_annotations/a2d_annotation_with_instances'


@pytest.fixture
def real(shared):
    return shared / 'data' / 'a2d_sentences'


@pytest.fixture
def root(shapes_root, tmp_path):
    return shutil.copytree(shapes_root, tmp_path / 'a2d')


def frames_by_opencv(path):
    capture, frames = cv2.VideoCapture(str(path)), []
    while (frame := capture.read()[1]) is not None:
        frames.append(frame[..., ::-1])
    return np.stack(frames)


def nearest_frames(window, frames):
    coarse = frames[:, ::4, ::4].astype(np.int16)
    return [int(np.abs(coarse - frame[::4, ::4]).sum(axis=(1, 2, 3)).argmin()) for frame in window]


def listed_samples(real, split):
    rows = json.loads((real / f'a2d_sentences_single_frame_{split}_annotations.json').read_text())
    return [(' '.join(text.split()), *rest) for text, *rest in rows]


def samples_of(videos):
    return [
        (' '.join(each.text.lower().split()), video.id, int(video.frame_names[0]), *each.object_ids)
        for video in videos
        for each in video.expressions
    ]


@pytest.mark.parametrize(('split', 'count'), [('train', 15_747), ('test', 3_800)])
def test_real_tables_give_the_originals_samples(real, split, count, monkeypatch):
    """The real h5 files are not at hand, so their objects come from the originals' list."""
    expected, objects = listed_samples(real, split), defaultdict(lambda: defaultdict(list))
    for _, video, frame, id_ in expected:
        objects[video][frame].append(id_)
    benchmark = A2DSentences(real, split)
    assert (
        len(benchmark.video_ids),
        sum(len(benchmark.expressions[v]) for v in benchmark.video_ids),
    ) == benchmark.PUBLISHED[split]

    monkeypatch.setattr(benchmark, 'find_frames', lambda video: None)
    monkeypatch.setattr(benchmark, 'locate', lambda *names: real)
    monkeypatch.setattr(
        Path, 'glob', lambda folder, _: [folder / f'{n:05}.h5' for n in objects[folder.name]]
    )
    monkeypatch.setattr(
        H5Masks,
        'listed_ids',
        lambda masks: objects[Path(masks.path).parent.name][int(Path(masks.path).stem)],
    )
    ours = samples_of(video for id_ in benchmark.video_ids for video in benchmark.find(id_))
    assert len(ours) == count
    assert sorted(ours) == sorted(expected)


@pytest.mark.parametrize(
    ('split', 'expressions', 'samples'),
    [('non-trivial', 434, 1205)]
    + [
        (prefix + kind, *counts)
        for prefix in ('', 'no_')
        for kind, counts in dict(
            appearance=(428, 1193),
            spatial=(417, 1159),
            verb_motion=(318, 898),
            verb_static=(275, 773),
        ).items()
    ],
)
def test_real_a2dre_files_have_the_published_sizes(real, split, expressions, samples):
    benchmark = A2Dre(real, split, with_frames=False)
    assert sum(map(len, benchmark.expressions.values())) == expressions
    assert len(samples_of(benchmark.find_all())) == samples


def test_a2dre_pairs_are_the_objects_in_both_files(real):
    def objects(split):
        texts = A2Dre(real, split).expressions
        return Counter((video, each.object_ids) for video in texts for each in texts[video])

    shared = objects('appearance') & objects('no_spatial')
    assert objects('appearance+no_spatial') == shared + shared


def test_other_projects_layouts_read_alike(root):
    clean = A2DSentencesDataset(data_root=root, num_frames=3)[1]
    for path in (root / 'text_annotations').iterdir():
        path.rename(root / path.name)
    (root / 'Release/clips320H').rename(root / 'Release/CLIPS320')
    moved = A2DSentencesDataset(data_root=root, num_frames=3)[1]
    assert np.array_equal(moved.frames, clean.frames)
    assert np.array_equal(moved.masks, clean.masks)


@pytest.mark.parametrize(('sampling', 'place'), [('window', 2), ('first-occurrence', 0)])
def test_a_window_repeats_the_first_frame(root, sampling, place):
    (root / MASKS / 'test00000/00003.h5').rename(root / MASKS / 'test00000/00001.h5')
    clip = A2DSentencesDataset(data_root=root, num_frames=5, sampling=sampling)[0]
    expected = VideoFile(str(root / 'Release/clips320H/test00000.mp4')).read([0, 0, 0, 1, 2])
    assert np.array_equal(clip.frames, expected)
    assert clip.key_frames == [place]


@pytest.mark.parametrize('video', ['-8FLF-osZmA', '1LdhIsz6INQ'])
def test_windows_of_real_clips_hold_the_frames_that_opencv_decodes(real, video):
    path = real / f'Release/clips320H/{video}.mp4'
    frames = frames_by_opencv(path)
    assert len(VideoFile(str(path))) == len(frames)
    for centre in (0, 39, len(frames) - 1):
        expected = np.arange(centre - 4, centre + 4).clip(0, len(frames) - 1)
        window = VideoFile(str(path)).read(expected.tolist())
        assert np.abs(window.astype(np.int16) - frames[expected]).mean() < 1
        assert np.array_equal(frames[nearest_frames(window, frames)], frames[expected])


def test_real_annotation_is_read_by_id_on_its_own_frame(real, tmp_path):
    video = '-8FLF-osZmA'
    (tmp_path / MASKS / video).mkdir(parents=True)
    (tmp_path / 'Release').symlink_to(real / 'Release')
    (tmp_path / TABLE).symlink_to(real / TABLE)
    mat = real / f'Release/Annotations/mat/{video}/00120.mat'
    with h5py.File(shutil.copyfile(mat, tmp_path / MASKS / video / '00120.h5'), 'a') as file:
        file['instance'] = [2.0, 0.0, 3.0, 4.0]
        left, top, right, bottom = file['reBBox'][:, 1]

    dataset = A2DSentencesDataset(split='train', num_frames=8, data_root=tmp_path, videos=[video])
    (clip,) = (dataset[index] for index in range(len(dataset)))
    assert [each.id for each in clip.expressions] == ['0', '2', '3', '4']
    frames = frames_by_opencv(real / f'Release/clips320H/{video}.mp4')
    assert nearest_frames(clip.frames[clip.key_frames], frames) == [119]
    rows, columns = np.nonzero(clip.masks[clip.object_ids.index(0), 0])
    box = [columns.min(), rows.min(), columns.max(), rows.max()]
    assert box == pytest.approx([left, top, right, bottom], abs=3)


def test_generated_sentences_name_the_colour_under_their_masks(shapes_root):
    dataset = A2DSentencesDataset(split='test', data_root=shapes_root)
    for clip in (dataset[index] for index in range(len(dataset))):
        for expression in clip.expressions:
            mask = clip.masks[clip.object_ids.index(expression.object_ids[0]), 0]
            color = np.median(clip.frames[clip.key_frames[0]][mask], axis=0)
            assert color == pytest.approx(COLORS[expression.text.split()[1]], abs=25)


def test_a_forked_worker_decodes_after_its_parent_has(shapes_root):
    with av.open(shapes_root / 'Release/clips320H/test00000.mp4') as container:
        next(container.decode(video=0)).to_ndarray(format='rgb24')
    dataset = A2DSentencesDataset(split='test', data_root=shapes_root)
    expected = dataset[0].frames
    loader = DataLoader(
        dataset, num_workers=1, collate_fn=list, timeout=60, multiprocessing_context='fork'
    )
    assert np.array_equal(next(iter(loader))[0].frames, expected)


def test_generator_repeats_itself(shapes_root, tmp_path):
    write_moving_shapes(tmp_path / 'again', num_train=0, num_test=1)
    video = 'Release/clips320H/test00000.mp4'
    assert (tmp_path / 'again' / video).read_bytes() == (shapes_root / video).read_bytes()


@pytest.mark.parametrize(
    'resave',
    [
        lambda text: '\ufeff' + text.replace('\n', '\r\n'),
        lambda text: text.replace(',', ';'),
        lambda text: text.replace(',1,', ',1.0,').replace(',1\n', ',1.0\n'),
        lambda text: text.replace(',', '\t'),
        lambda text: 'My sentences\n\n' + text.replace('video_id', 'Video_ID') + ',,\n\n',
    ],
)
def test_resaved_tables_read_like_clean_ones(root, resave):
    clean = A2DSentences(root)
    for path in (root / TABLE, root / 'Release/videoset.csv'):
        path.write_bytes(resave(path.read_text()).encode())
    assert vars(A2DSentences(root)) == vars(clean)


def test_exchanged_texts_keep_their_masks_and_change_their_words(shapes_root):
    own = A2DSentencesDataset(split='test', data_root=shapes_root)[0].expressions
    other = A2DSentencesDataset(split='test', data_root=shapes_root, exchange_texts=True)[
        0
    ].expressions
    assert [each.object_ids for each in other] == [each.object_ids for each in own]
    assert [each.text for each in other] == [each.text for each in own[1:] + own[:1]]


@pytest.mark.parametrize(
    ('damage', 'message'),
    [
        (shutil.rmtree, 'a2d does not exist. .* --cfg-options data_root=DIR'),
        (lambda root: (root / 'Release/clips320H/test00001.mp4').unlink(), 'test00001.mp4 is miss'),
        (lambda root: shutil.rmtree(root / MASKS / 'test00000'), 'masks of video test00000'),
        (lambda root: (root / MASKS / 'test00000/00003.h5').write_text('x'), '00003.h5 is not an'),
        (
            lambda root: (root / MASKS / 'test00000/00007.h5').rename(
                root / MASKS / 'test00000/00009.h5'
            ),
            'test00000.mp4 has only 8 frames, but its frame 9',
        ),
        (
            lambda root: (root / 'Release/clips320H/test00000.mp4').write_text('x'),
            'test00000.mp4 cannot be decoded',
        ),
        (
            lambda root: (root / TABLE).write_text('video_id,instance_id,query\ntest00000,0, \n'),
            'line 2: the expression for object 0 of test00000 is empty',
        ),
    ],
)
def test_bad_data_is_named(root, damage, message):
    damage(root)
    with pytest.raises(DataError, match=message):
        A2DSentencesDataset(split='test', data_root=root)[2]
