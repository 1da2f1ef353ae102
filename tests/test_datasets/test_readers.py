"""The readers alone: later downloads, tables as people save them, and objects named by colour."""

import json
import shutil
import unicodedata

import numpy as np
import pytest
from PIL import Image

from rvos_mm.datasets import CustomVideosDataset
from rvos_mm.errors import DataError
from rvos_mm.evaluation.saved import load_predictions
from rvos_mm.masks.sources import Outlines
from rvos_mm.readers import BENCHMARKS
from rvos_mm.readers.checking import check_benchmark
from rvos_mm.readers.text_files import read_json, read_table
from tests.formats import labels_of, videos_of


@pytest.fixture
def copy_of(generated_data, tmp_path):
    return lambda folder: shutil.copytree(generated_data / folder, tmp_path / folder)


def custom_video(root, rows, **options):
    (root / 'val.csv').write_text(f'video,objects,expression\n{rows}')
    (video,) = BENCHMARKS['custom'](root, **options).find_all()
    return video


def test_mevis_second_release_is_read_and_named(copy_of):
    root = copy_of('mevis')
    first = {split: BENCHMARKS['mevis'](root, split).find_all() for split in ('valid_u', 'valid')}
    for split, name in dict(valid_u='v2', valid='v2_release').items():
        (root / split / 'meta_expressions.json').rename(
            root / split / f'meta_expressions_{name}.json'
        )
        benchmark = BENCHMARKS['mevis'](root, split)
        (video,) = benchmark.find_all()
        assert (video.expressions, video.masks) == (
            first[split][0].expressions,
            first[split][0].masks,
        )
        assert benchmark.caveats == ['second release']
        assert check_benchmark(benchmark, workers=1).problems == []


@pytest.mark.parametrize('with_ids', [True, False])
def test_the_annotated_validation_download_has_masks_for_each_expression(
    generated_data, tmp_path, with_ids
):
    ytvos = generated_data / 'ref-youtube-vos'
    entry, labels = videos_of(ytvos, 'valid')['valid00000'], labels_of(ytvos, 'valid00000')
    shutil.copytree(ytvos / 'valid/JPEGImages', tmp_path / 'valid/JPEGImages')
    tracks = {id_: labels == int(each['obj_id']) for id_, each in entry['expressions'].items()}
    tracks['1'][0] = False  # its own folder counts, not that of the object's other expression
    for id_, track in tracks.items():
        (folder := tmp_path / 'valid/Annotations/valid00000' / id_).mkdir(parents=True)
        for index, mask in enumerate(track):
            Image.fromarray(mask).convert('L').save(folder / f'{index:05}.png')
        if not with_ids:
            del entry['expressions'][id_]['obj_id']
    listing = json.dumps(dict(videos=dict(valid00000=entry)))
    (tmp_path / 'valid/meta_expressions_challenge.json').write_text(listing)

    (video,) = BENCHMARKS['ytvos'](tmp_path).find_all()
    objects = video.read_objects([0, 1])
    assert len(objects.ids) == (5 if with_ids else 8)
    for each in video.expressions:
        assert np.array_equal(objects.track(each.object_ids), tracks[each.id])


@pytest.mark.parametrize('dataset', ['davis17', 'davis16', 'ytvos', 'mevis', 'custom'])
def test_frames_are_listed_without_any_true_mask(dataset, generated_data, copy_of):
    whole = BENCHMARKS[dataset](generated_data)
    root = copy_of(whole.root.name)
    for path in [*root.rglob('Annotations'), *root.glob('masks')]:
        shutil.rmtree(path)
    for path in root.rglob('mask_dict.json'):
        path.unlink()
    bare = BENCHMARKS[dataset](root, with_masks=False).find_all()
    for ours, usual in zip(bare, whole.find_all(), strict=True):
        assert (ours.masks, ours.expressions, ours.frame_names) == (
            None,
            usual.expressions,
            usual.frame_names,
        )
        assert np.array_equal(ours.frames.read([1]), usual.frames.read([1]))


def test_without_masks_the_predictions_choose_the_frames(copy_of, tmp_path):
    root = copy_of('custom')
    (root / 'masks').rename(tmp_path / 'predicted')
    (tmp_path / 'predicted/valid00000/00000.png').unlink()
    benchmark = BENCHMARKS['custom'](root, with_masks=False)
    _, videos = load_predictions(benchmark, tmp_path / 'predicted')
    assert [list(video.key_frames) for video in videos] == [[1], [0, 1]]


@pytest.mark.parametrize('sampling', ['windows', 'anchors'])
def test_an_id_that_no_mask_holds_stops_every_kind_of_training(copy_of, sampling):
    root = copy_of('custom')
    (root / 'train.csv').write_text('video,objects,expression\nvalid00000,1,a\nvalid00000,7,b')
    with pytest.raises(DataError, match=r'"b" describes object 7 .* only the ids \[1, 2, 3, 4\]'):
        CustomVideosDataset(data_root=root, split='train', num_frames=1, sampling=sampling)


@pytest.mark.parametrize('mode', ['RGB', 'RGBA', 'P'])
def test_objects_may_be_named_by_colour(generated_data, copy_of, mode):
    root, labels = copy_of('custom'), labels_of(generated_data / 'ref-youtube-vos', 'valid00000')
    colours = np.array([(250, 250, 250), (0, 0, 255), (250, 50, 83), (0, 128, 0), (9, 9, 9)], 'u1')
    for index, frame in enumerate(labels):
        image = Image.fromarray(colours[frame])
        (image.quantize() if mode == 'P' else image.convert(mode)).save(
            root / f'masks/valid00000/{index:05}.png'
        )
    cells = {'#FA3253': [2], '"rgb(0, 128, 0)+blue"': [1, 3], '"(0,0,255)"': [1], '0': []}
    video = custom_video(root, '\n'.join(f'valid00000,{cell},a' for cell in cells))
    objects = video.read_objects([0, 1])
    for expression, ids in zip(video.expressions, cells.values(), strict=True):
        assert np.array_equal(objects.track(expression.object_ids), np.isin(labels, ids))
    with pytest.raises(DataError, match=r'has its colour #ff0000. They show #0000ff, #008000'):
        custom_video(root, 'valid00000,red,a')


@pytest.mark.parametrize(
    ('rows', 'message'),
    [
        ('valid00000,1,a\nvalid00000,red,b', 'line 3: name all objects'),
        ('valid00000,255 0 0,a', 'Write a colour like'),
        ('valid00000,"rgb(300,0,0)",a', 'nor a colour'),
        ('valid00000,1,"a dog\nvalid00000,2,a cat\n', 'line 2: a quote is not closed'),
        ('valid00000,1,"a dog\nvalid00000,2,"a cat"', 'line 2: a quote is not closed'),
        ('valid00000,1,a dog, running', 'line 2 has 4 cells'),
    ],
)
def test_unclear_rows_are_named(copy_of, rows, message):
    with pytest.raises(DataError, match=message):
        custom_video(copy_of('custom'), rows)


def test_quoted_and_guarded_sentences_read_back_unchanged(copy_of):
    cells = {'"a ""big""; dog,\nleft"': 'a "big"; dog,\nleft', "'=1+1": '=1+1', "'tis": "'tis"}
    video = custom_video(copy_of('custom'), '\n'.join(f'valid00000,1,{cell}' for cell in cells))
    assert [each.text for each in video.expressions] == list(cells.values())


def test_frames_and_masks_may_have_further_numbers_and_words(copy_of):
    root, name = copy_of('custom'), unicodedata.normalize('NFD', 'été')
    for kind, pattern in dict(videos='cam1_{}.jpg', masks='{}_mask.png').items():
        for path in (root / kind / 'valid00000').iterdir():
            path.rename(path.with_name(pattern.format(path.stem)))
        (root / kind / 'valid00000').rename(root / kind / 'été')
    video = custom_video(root, f'{name},1,a')
    assert (video.id, video.frame_names) == ('été', ['cam1_00000', 'cam1_00001'])


def test_nothing_that_stands_twice_is_dropped_in_silence(tmp_path):
    (path := tmp_path / 'file').write_text('{"videos": {"a": 1, "b": 2, "a": 3}}')
    with pytest.raises(DataError, match='the key "a" twice'):
        read_json(path)
    path.write_text('video,text,text\na,b,c')
    with pytest.raises(DataError, match='two columns named text'):
        list(read_table(path, ['video', 'text']))


def test_a_lone_id_is_not_read_as_its_digits(copy_of):
    path = (root := copy_of('mevis')) / 'valid_u/meta_expressions.json'
    path.write_text(path.read_text().replace('[71]', '"71"'))
    assert BENCHMARKS['mevis'](root).find_all()[0].expressions[1].object_ids == (71,)


@pytest.mark.parametrize('corner', [float('nan'), 1e9, None, '3'])
def test_a_wild_polygon_is_refused_before_it_is_drawn(corner):
    with pytest.raises(DataError, match=r'a.json, object 1, has a polygon'):
        Outlines({1: [[[0, 0, corner, 0, 3, 3]]]}, (4, 4), 'a.json').read([0])
