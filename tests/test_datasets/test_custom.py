import shutil

import numpy as np
import pytest
from PIL import Image

from rvos_mm.cli import main
from rvos_mm.datasets import CustomVideosDataset
from rvos_mm.errors import DataError
from rvos_mm.video import VideoFile
from tests.helpers import damage


@pytest.fixture
def root(generated_data, tmp_path):
    return shutil.copytree(generated_data / 'custom', tmp_path / 'mine')


def test_a_spreadsheets_export_reads_like_the_clean_file(root):
    clean = CustomVideosDataset(data_root=root)[0].expressions
    text = 'My clips;;\r\n\r\nExpression;Video;Objects\r\n'
    text += 'the red;valid00000;1.0\r\ntwo, moving;valid00000;3 2\r\n;;'
    (root / 'val.csv').write_bytes(text.encode('utf-8-sig'))
    assert CustomVideosDataset(data_root=root)[0].expressions == clean


def test_frames_without_zeros_keep_their_order_and_only_masked_ones_count(root):
    for kind, suffix in {'videos': 'JPG', 'masks': 'png'}.items():
        first, second = sorted((root / kind / 'valid00000').iterdir())
        first.rename(first.with_name(f'2.{suffix}'))
        second.rename(second.with_name(f'10.{suffix}'))
    shutil.copy(root / 'videos/valid00000/2.JPG', root / 'videos/valid00000/3.JPG')
    assert CustomVideosDataset(data_root=root)[0].frame_names == ['2', '10']


def test_a_real_video_file_with_its_masks(shared, tmp_path):
    chair = shared / 'data/pumavos/chair'
    (tmp_path / 'videos').mkdir()
    (tmp_path / 'masks').mkdir()
    (tmp_path / 'videos/chair.mp4').symlink_to(chair / 'chair.mp4')
    (tmp_path / 'masks/chair').symlink_to(chair / 'Annotations')
    (tmp_path / 'val.csv').write_text('video,objects,expression\nchair.mp4,1,a chair')
    clip = CustomVideosDataset(data_root=tmp_path)[0]
    assert clip.frames.shape == (60, 480, 720, 3)
    assert np.array_equal(
        clip.masks[0, 7], np.array(Image.open(chair / 'Annotations/frame_000007.png')) > 0
    )


def test_videos_are_turned_upright_and_counted_without_a_header(shared):
    assert VideoFile(str(shared / 'data/videos/video_90.mov')).size() == (568, 320)
    assert len(VideoFile(str(shared / 'data/videos/no_duration.webm'))) == 74


def test_a_white_mask_is_the_only_object_and_is_refused_for_several(root):
    expected = CustomVideosDataset(data_root=root)[1].masks[3]
    for path in root.glob('masks/*/*.png'):
        Image.fromarray(np.array(Image.open(path)) == 4).convert('L').save(path)
    dataset = CustomVideosDataset(data_root=root, videos=['valid00001'])
    assert np.array_equal(dataset[0].masks, expected[None])
    with pytest.raises(DataError, match=r'valid00000/00000.png is a mask without object ids'):
        CustomVideosDataset(data_root=root)


@pytest.mark.parametrize(
    ('rows', 'message'),
    [
        ('valid00000,,a', 'line 2 names no object'),
        ('valid00000,1,', 'line 2: the expression is empty'),
        ('valid00000,dog,a', "line 2: 'dog' is not a whole number"),
        ('Valid00000,1,a', 'one file or folder named Valid00000'),
        ('valid00000,7,a', 'describes object 7'),
    ],
)
def test_bad_rows_are_named(root, rows, message):
    (root / 'val.csv').write_text(f'video,objects,expression\n{rows}')
    with pytest.raises(DataError, match=message):
        CustomVideosDataset(data_root=root)[0]


def test_check_data_lists_every_videos_problem(root, capsys):
    command = ['check-data', 'custom', '--data-root', str(root)]
    main(command)
    assert (
        '2 videos, 3 expressions, 4 key frames, with masks.\nNo problems' in capsys.readouterr().out
    )
    damage(root / 'videos/valid00000/00001.jpg', None)
    damage(root / 'masks/valid00001/00001.png', 'x')
    with pytest.raises(SystemExit, match='Problems found: 2'):
        main(command)
    listed = capsys.readouterr().out
    assert '00001 is missing from' in listed
    assert 'valid00001/00001.png cannot be read' in listed


def test_check_data_finds_a_cut_frame_by_decoding(root):
    path = root / 'videos/valid00000/00001.jpg'
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(SystemExit, match='Problems found: 1'):
        main(['check-data', 'custom', '--data-root', str(root), '--decode'])


def test_check_data_compares_with_the_published_counts(shared, capsys):
    with pytest.raises(SystemExit, match='Problems found: 2'):
        main(['check-data', 'davis17', '--data-root', str(shared / 'data')])
    assert 'Found 8 videos, but 30 were published' in capsys.readouterr().out
