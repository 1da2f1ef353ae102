"""What is written for a video, and what is never replaced."""

import json
import shutil
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask

from rvos_mm.apis import save_results
from rvos_mm.errors import DataError, OutputError
from tests.footage import contents, decoded, encode, moving_square, segmentation

FRAMES = moving_square(4)
SQUARE = FRAMES[..., 0] > 128
RESULTS = [segmentation('the square', SQUARE)]
OTHERS = [segmentation('the square', ~SQUARE), segmentation('more', SQUARE)]
MASK = 'masks/0-the-square/00001.png'


@pytest.fixture
def out(tmp_path):
    return tmp_path / 'out'


@pytest.fixture(params=['now', '0.1.0'])
def earlier(request, out):
    """Version 0.1.0 wrote the same files, but kept no checksums."""
    save_results(FRAMES, RESULTS, out, cutouts=True)
    if request.param == '0.1.0':
        content = json.loads((out / 'results.json').read_text())
        keys = ('format_version', 'video', 'settings', 'objects')
        (out / 'results.json').write_text(json.dumps({key: content[key] for key in keys}))
    return out


def paint(path):
    pixels = np.array(Image.open(path))
    pixels[-1, -1] = 255
    Image.fromarray(pixels).save(path)


def test_the_files_agree_with_each_other(out):
    masks = SQUARE & np.array([1, 1, 0, 1], bool)[:, None, None]
    results = [segmentation('<b>a/b</b> "c"', masks), segmentation(['../../x', 'red'], ~SQUARE)]
    save_results(FRAMES, results, out, cutouts=True, alpha_video=True, youtube_vis=True)

    first, second = json.loads((out / 'results.json').read_text())['objects']
    assert (first['text'], second['text']) == ('<b>a/b</b> "c"', ['../../x', 'red'])
    assert (first['folder'], second['folder']) == ('0-b-a-b-b-c', '1-x-red')
    assert (first['frames_found'], first['boxes'][1]) == (3, [2, 4, 16, 16])
    assert (coco_mask.decode(first['masks']).transpose(2, 0, 1) == masks).all()
    cutouts = np.concatenate([FRAMES, np.full((4, 48, 64, 1), 255)], axis=-1) * masks[..., None]
    for kind, expected in dict(masks=255 * masks, cutouts=cutouts).items():
        paths = sorted((out / kind / first['folder']).iterdir())
        np.testing.assert_array_equal([np.array(Image.open(path)) for path in paths], expected)

    with av.open(str(movie := out / 'alpha/0-b-a-b-b-c.mov')) as container:
        assert container.streams.video[0].codec_tag == 'ap4h'
        assert container.streams.video[0].average_rate == 24
    assert (decoded(movie, 'rgba')[..., 3] == 255 * masks).all()
    assert np.abs(decoded(movie, 'rgba') - cutouts).max() <= 4

    labelled = json.loads((out / 'youtube_vis/annotations.json').read_text())
    (video,), (track, _) = labelled['videos'], labelled['annotations']
    frames = [Image.open(out / 'youtube_vis/JPEGImages' / name) for name in video['file_names']]
    assert np.abs(np.array(frames, dtype=int) - FRAMES).mean() < 1
    assert labelled['categories'][track['category_id'] - 1]['name'] == first['text']
    assert track['areas'] == [256, 256, None, 256]
    assert track['segmentations'][2] is track['bboxes'][2] is None
    assert (coco_mask.decode(track['segmentations'][3]) == masks[3]).all()


def test_earlier_results_are_replaced_only_when_asked(earlier):
    with pytest.raises(OutputError, match='give --overwrite'):
        save_results(FRAMES, OTHERS, earlier)
    save_results(FRAMES, OTHERS, earlier, overwrite=True)
    save_results(FRAMES, OTHERS, fresh := earlier.with_name('fresh'))
    assert contents(earlier) == contents(fresh)


def test_added_and_edited_files_outlast_an_overwrite(earlier):
    added = ['notes.txt', 'overlay.png', 'masks/mine.png', 'masks/0-the-square/00099.png']
    for name in added:
        shutil.copy(earlier / MASK, earlier / name)
    paint(earlier / (edited := 'cutouts/0-the-square/00002.png'))
    before = contents(earlier)
    save_results(FRAMES, OTHERS, earlier, overwrite=True)
    after = contents(earlier)
    assert all(after[name] == before[name] for name in (*added, edited))
    assert after[MASK] != before[MASK]
    assert 'cutouts/0-the-square/00001.png' not in after


def annotate(path):
    path.write_text(json.dumps(json.loads(path.read_text()) | dict(checked_by='me')))


def link_elsewhere(path):
    path.symlink_to(path.rename(path.parents[2] / 'elsewhere'))


@pytest.mark.parametrize(
    ('name', 'edit'),
    [
        (MASK, paint),
        ('overlay.mp4', lambda path: encode(path, FRAMES)),
        ('masks/1-more/00000.png', lambda path: path.parent.mkdir() or path.write_text('mine')),
        ('masks/0-the-square', link_elsewhere),
        ('results.json', annotate),
    ],
)
def test_a_users_file_in_the_way_is_named_and_nothing_changes(earlier, name, edit):
    edit(earlier / name)
    before = contents(earlier)
    with pytest.raises(OutputError, match=f'{name} .*edited'):
        save_results(FRAMES, OTHERS, earlier, overwrite=True)
    assert contents(earlier) == before


@pytest.mark.parametrize('beside', [None, '{"accuracy": 1}', '[]', '{"format_version": 1}', 'x'])
def test_a_users_own_masks_folder_is_never_replaced(out, beside):
    (out / 'masks').mkdir(parents=True)
    (out / 'masks/0.png').write_text('mine')
    if beside:
        (out / 'results.json').write_text(beside)
    before = contents(out)
    with pytest.raises(OutputError, match='is not an earlier result'):
        save_results(FRAMES, RESULTS, out, overwrite=True)
    assert contents(out) == before


@pytest.mark.parametrize('name', ['overlay.mp4', 'cutouts/0-the-square', '../link.mp4'])
def test_an_input_is_never_replaced(earlier, name):
    (earlier / '../link.mp4').symlink_to(earlier / 'overlay.mp4')
    with pytest.raises(OutputError, match='would replace their input'):
        save_results(earlier / name, RESULTS, earlier, overwrite=True)


@pytest.mark.parametrize('moves', [0, 5, 14, 19])
def test_an_interruption_puts_the_earlier_results_back(out, monkeypatch, moves):
    save_results(FRAMES, RESULTS, out, cutouts=True)
    before, rename, calls = contents(out), Path.rename, iter(range(99))

    def interrupted(source, target):
        rename(source, target)
        if next(calls) == moves:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, 'rename', interrupted)
    with pytest.raises(KeyboardInterrupt):
        save_results(FRAMES, OTHERS, out, overwrite=True)
    assert contents(out) == before


def test_a_bad_frame_leaves_nothing(tmp_path):
    for number, frame in enumerate(FRAMES):
        Image.fromarray(frame).save(tmp_path / f'{number}.png')
    shutil.copy(__file__, tmp_path / '2.png')
    before = contents(tmp_path)
    with pytest.raises(DataError, match=r'2\.png cannot be read'):
        save_results(tmp_path, RESULTS, tmp_path / 'new/out')
    assert contents(tmp_path) == before


def test_a_full_disk_is_not_blamed_on_the_video(tmp_path, out, monkeypatch):
    def full(path, *args, **options):
        if path.endswith('overlay.mp4'):
            Path(path).symlink_to('/dev/full')
        return opened(path, *args, **options)

    video, opened = encode(tmp_path / 'v.mp4', FRAMES), av.open
    monkeypatch.setattr(av, 'open', full)
    with pytest.raises(OutputError, match=f'Cannot write to {out}: No space left'):
        save_results(video, RESULTS, out)
    assert not out.exists()


def test_the_results_of_another_video_are_refused(out):
    with pytest.raises(DataError, match=r'\(3, 48, 64\), and theirs are \(4, 48, 64\)'):
        save_results(FRAMES[:3], RESULTS, out)


def test_an_image_gets_a_picture(tmp_path, out):
    Image.fromarray(FRAMES[0]).resize((640, 480)).save(image := tmp_path / 'photo.jpg')
    save_results(image, [segmentation('it', np.ones((1, 480, 640), bool))], out)
    assert Image.open(out / 'overlay.png').size == (640, 480)
    assert (out / 'masks/0-it/photo.png').exists()
