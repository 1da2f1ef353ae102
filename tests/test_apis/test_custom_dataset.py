"""Results as a dataset, which grows and keeps the user's corrections."""

import csv
import json
import shutil

import numpy as np
import pytest
from PIL import Image

from rvos_mm.apis.custom_dataset import add_to_dataset
from rvos_mm.cli import main
from rvos_mm.config import load_config
from rvos_mm.readers.custom import CustomVideos
from rvos_mm.video import open_footage
from tests.footage import contents, encode, moving_square, segmentation
from tests.helpers import save_checkpoint
from tests.test_every_benchmark import shrink

FRAMES = moving_square(4)
SQUARE = FRAMES[..., 0] > 128
RESULTS = [segmentation('the square', SQUARE)]
INVERSE = [segmentation('the square', ~SQUARE)]


@pytest.fixture
def root(tmp_path):
    return tmp_path / 'data'


@pytest.fixture
def video(tmp_path):
    """Makes a video of this name, unlike any other."""
    shades = iter(range(0, 40, 5))
    return lambda name: encode(tmp_path / name, FRAMES + next(shades))


def read(root, split='train'):
    dataset = CustomVideos(root, split)
    return {id_: next(dataset.find(id_)) for id_ in dataset.video_ids}


def mask_of(video, expression=0):
    objects = video.read_objects(range(len(video.key_frames)))
    (id_,) = video.expressions[expression].object_ids
    return objects.masks[objects.ids.index(id_)]


def test_videos_add_up_to_one_dataset_with_both_splits(root, video, capsys):
    assert 'scores the training frames' in add_to_dataset(video('a.mp4'), RESULTS, root)
    assert list(read(root)) == list(read(root, 'val')) == ['a']
    for name in ('b.mp4', 'other/A.mp4', 'c.mp4', 'd.mp4', 'e.mp4', 'f.mp4'):
        add_to_dataset(video(name), RESULTS, root)
    assert list(read(root)) == ['a', 'A-2', 'c', 'd', 'e']
    assert list(read(root, 'val')) == ['b', 'f']
    first = read(root)['a']
    assert (mask_of(first) == SQUARE).all()
    assert np.abs(first.frames.read(range(4)).astype(int) - FRAMES).mean() < 3
    main(['check-data', 'custom', '--data-root', str(root), '--decode', '--split', 'train'])
    assert 'No problems found' in capsys.readouterr().out


@pytest.mark.parametrize('text', ['a square', 'a\nsquare'])
def test_the_first_video_leaves_validation_however_its_row_is_quoted(root, video, text):
    add_to_dataset(video('a.mp4'), [segmentation(text, SQUARE)], root)
    if '\n' not in text:
        (root / 'val.csv').write_text(f'video;objects;expression\r\na;1;{text}\r\n')
    add_to_dataset(video('b.mp4'), RESULTS, root)
    assert list(read(root, 'val')) == ['b']


def test_a_copy_under_another_name_is_added_beside_its_original(root, video, tmp_path):
    for path in (
        video('a.mp4'),
        video('b.mp4'),
        shutil.copy(tmp_path / 'b.mp4', tmp_path / 'c.mp4'),
    ):
        add_to_dataset(path, RESULTS, root)
    assert list(read(root, 'val')) == ['b', 'c']


def test_parts_of_one_video_stay_on_one_side_of_the_split(root, video):
    add_to_dataset(video('a.mp4'), RESULTS, root)
    long = video('b.mp4')
    for start in (0, 2):
        part = open_footage(long).select([start, start + 1])
        add_to_dataset(part, [segmentation('it', SQUARE[start : start + 2])], root)
    names = {id_: list(each.frame_names) for id_, each in read(root, 'val').items()}
    assert names == {'b': ['00000', '00001'], 'b-2': ['00002', '00003']}


def test_sentences_stay_text_and_read_back_unchanged(root, video):
    texts = ['=1+1', '-x, "y"; z', '@a\nb', "'s morgens", "'=x", '+1', '犬 | é\tx', '007']
    add_to_dataset(video('=a.mp4'), [segmentation(texts, SQUARE)], root)
    assert [each.text for each in read(root)['=a'].expressions] == texts
    with (root / 'train.csv').open(newline='') as file:
        assert not any(cell.startswith(tuple('=+-@')) for row in csv.reader(file) for cell in row)


def test_overlapping_repeated_and_absent_objects(root):
    everything, nothing = np.ones_like(SQUARE), np.zeros_like(SQUARE)
    nearly = SQUARE & np.roll(SQUARE, 1, axis=1)
    masks = dict(square=SQUARE, all=everything, again=nearly, cat=nothing)
    add_to_dataset(FRAMES, [segmentation(*each) for each in masks.items()], root)
    (video,) = read(root).values()
    assert [each.object_ids for each in video.expressions] == [(1,), (2,), (1,), ()]
    assert (mask_of(video, 0) == SQUARE).all()
    assert (mask_of(video, 1) == ~SQUARE).all()


def test_untouched_masks_are_replaced_only_when_asked(root, video):
    add_to_dataset(path := video('a.mp4'), [segmentation('the square', SQUARE & False)], root)
    before = contents(root)
    assert '--overwrite' in add_to_dataset(path, INVERSE, root)
    assert contents(root) == before
    add_to_dataset(path, INVERSE, root, overwrite=True)
    for split in ('train', 'val'):
        (only,) = read(root, split).values()
        assert len(only.expressions) == 1
        assert (mask_of(only) == ~SQUARE).all()


@pytest.mark.parametrize(
    'correct',
    [
        lambda root: Image.new('P', (64, 48), 1).save(root / 'masks/a/00002.png'),
        lambda root: (root / 'masks/a/00002.png').unlink(),
        lambda root: shutil.copy(root / 'masks/a/00002.png', root / 'masks/a/00002.xcf'),
        lambda root: (root / 'train.csv').write_text('video,objects,expression\na,1,a red one\n'),
    ],
)
def test_corrections_are_never_overwritten(root, video, correct):
    add_to_dataset(path := video('a.mp4'), RESULTS, root)
    correct(root)
    before = contents(root)
    assert 'with your changes' in add_to_dataset(path, INVERSE, root, overwrite=True)
    assert contents(root) == before


def test_rows_are_added_to_a_table_as_the_user_saved_it(root, video):
    encode(root / 'videos/a.mp4', FRAMES)
    (root / 'masks/a').mkdir(parents=True)
    Image.new('L', (64, 48), 1).save(root / 'masks/a/0.png')
    table = '\ufeffExpression;note;Video;Objects\r\nmine, really;ok;a;1'.encode()
    (root / 'val.csv').write_text('video,objects,expression\n')
    (root / 'train.csv').write_bytes(table)
    for name in ('b.mp4', 'a.mp4'):
        add_to_dataset(video(name), RESULTS, root)
    assert (root / 'train.csv').read_bytes().startswith(table)
    texts = {id_: each.expressions[0].text for id_, each in read(root).items()}
    assert texts == {'a': 'mine, really', 'a-2': 'the square'}


@pytest.mark.parametrize('recipe', ['ftea_swin-t_custom', 'referformer_video-swin-t_custom'])
def test_segment_fine_tune_and_segment_again(
    recipe, root, video, tiny_config, tiny_pairs_config, tmp_path
):
    small = tiny_config if recipe.startswith('ftea') else tiny_pairs_config('referformer')
    start, run = str(save_checkpoint(small, tmp_path / 'start.pth')), tmp_path / 'run'
    segment = ['segment', str(video('a.mp4')), str(video('b.mp4')), '--text', 'the red square']
    main([*segment, '--checkpoint', start, '--out', str(tmp_path / '1'), '--dataset', str(root)])
    absent = segmentation('the blue circle', SQUARE[:1] & False)
    add_to_dataset(FRAMES[:1], [segmentation('the square', SQUARE[:1]), absent], root)

    options = dict(data_root=str(root), load_from=start, work_dir=str(run))
    config = load_config(
        recipe, options | {'train_cfg.max_epochs': 1, 'train_cfg.steps_per_epoch': 2}
    )
    config.model = {**small.model, 'test_cfg': config.model.test_cfg}
    shrink([config.train_dataloader, config.test_dataloader])
    config.dump(tmp_path / 'config.py')
    main(['train', str(tmp_path / 'config.py')])
    (best,) = run.glob('best_*.pth')
    main([*segment, '--checkpoint', str(best), '--out', str(tmp_path / '2')])
    before, after = (json.loads((tmp_path / x / 'a/results.json').read_text()) for x in '12')
    assert after['objects'][0]['frame_scores'] != before['objects'][0]['frame_scores']
