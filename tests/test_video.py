"""Footage as users bring it, and the video that we write."""

import gc
import io
import os
import pickle
import unicodedata
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from av.video.reformatter import ColorPrimaries, ColorTrc
from PIL import Image

from rvos_mm.errors import DataError
from rvos_mm.video import ImageFiles, VideoFile, open_footage, write_mp4
from rvos_mm.video.finding import name_videos, videos_in
from rvos_mm.video.names import as_spelt_on_disk, numbered_images
from tests.footage import GROUND, RED, decoded, encode, moving_square, noise


def everything(source, **options):
    return np.stack([frame.pixels for frame in open_footage(source, **options)])


def copied(source, tmp_path, **options):
    footage = open_footage(source, **options)
    write_mp4(tmp_path / 'copy.mp4', (frame.pixels for frame in footage), footage)
    return tmp_path / 'copy.mp4'


@pytest.mark.parametrize(
    ('name', 'length', 'size'),
    [('video_90.mov', 3, (568, 320)), ('no_duration.webm', 74, (720, 1280))],
)
def test_real_files_are_upright_and_whole(shared, tmp_path, name, length, size):
    source = shared / 'data/videos' / name
    for path in (source, copied(source, tmp_path)):
        assert [frame.pixels.shape[:2] for frame in open_footage(path)] == [size] * length


def test_the_sound_and_the_colours_survive(shared, tmp_path):
    source = next((shared / 'data/a2d_sentences/Release/clips320H').glob('*.mp4'))
    copy = copied(source, tmp_path)
    sounds = []
    for path in (source, copy):
        with av.open(str(path)) as container:
            parts = list(container.decode(audio=0))
            sounds.append((sum(x.samples / x.rate for x in parts), container.duration / 1e6))
    assert sounds[1] == pytest.approx(sounds[0], abs=0.1)
    ours, theirs = (next(iter(open_footage(path))).pixels.astype(int) for path in (copy, source))
    assert np.abs((ours - theirs).mean(axis=(0, 1))).max() < 3


def test_a_varying_rate_keeps_each_frames_time(tmp_path):
    times = [0, 40, 80, 500, 520, 1500]
    source = encode(tmp_path / 'a b видео.mkv', noise(6), times=times)
    assert [round(1000 * frame.time) for frame in open_footage(copied(source, tmp_path))] == times


@pytest.mark.parametrize('pix_fmt', ['gray', 'bgra'])
@pytest.mark.parametrize('frames', [1, 3])
def test_grey_and_alpha_videos_of_odd_size(tmp_path, pix_fmt, frames):
    source = encode(tmp_path / 'v.mkv', np.full((frames, 37, 21, 3), 90, np.uint8), 'ffv1', pix_fmt)
    for path, size in {source: (37, 21), copied(source, tmp_path): (38, 22)}.items():
        pixels = np.stack([frame.pixels for frame in open_footage(path)])
        assert pixels.shape == (frames, *size, 3)
        assert np.abs(pixels.astype(int) - 90).max() <= 2


@pytest.mark.parametrize('stated', [5, 500])
def test_a_wrong_frame_count_in_the_header_is_ignored(tmp_path, stated):
    content = bytearray((path := encode(tmp_path / 'v.avi', noise(), 'mpeg4')).read_bytes())
    for place in (content.index(b'avih') + 24, content.index(b'strh') + 40):
        assert content[place] == 12
        content[place : place + 4] = stated.to_bytes(4, 'little')
    path.write_bytes(content)
    assert len(list(open_footage(path))) == 12


@pytest.mark.parametrize(
    ('name', 'options'),
    [('v.mp4', {}), ('v.mp4', {'movflags': 'faststart'}), ('v.mkv', {}), ('v.avi', {})],
)
def test_a_cut_off_file_is_refused(tmp_path, name, options):
    content = (path := encode(tmp_path / name, noise(30), **options)).read_bytes()
    assert len(list(open_footage(path))) == 30
    path.write_bytes(content[: len(content) * 3 // 5])
    with pytest.raises(DataError, match=rf'{name}.*cut off'):
        list(open_footage(path))


def test_a_folder_is_read_in_the_order_of_its_numbers_whatever_its_images(tmp_path):
    grey = np.full((8, 8), 100, np.uint8)
    Image.fromarray(grey).save(tmp_path / 'take2_1.PNG')
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / 'take2_2.png')
    Image.fromarray(grey).convert('RGBA').save(tmp_path / 'take2_10.png')
    (tmp_path / '._take2_3.png').touch()
    frames = list(open_footage(tmp_path))
    assert [frame.name for frame in frames] == ['take2_1', 'take2_2', 'take2_10']
    assert all(frame.pixels.shape == (8, 8, 3) and (frame.pixels == 100).all() for frame in frames)


def test_a_photo_is_turned_as_its_tag_says(tmp_path):
    (tags := Image.Exif())[0x0112] = 6
    Image.new('RGB', (30, 10)).save(tmp_path / 'photo.JPG', exif=tags)
    assert [frame.pixels.shape for frame in open_footage(tmp_path / 'photo.JPG')] == [(30, 10, 3)]


@pytest.mark.parametrize(
    ('source', 'message'),
    [
        ('absent.mp4', 'no video, image or folder at absent.mp4'),
        (__file__, 'test_video.py cannot be decoded'),
        (np.zeros((2, 8, 8, 3)), 'uint8 RGB, not .* float64'),
        (np.zeros((2, 3, 8, 8), np.uint8), r'not \(2, 3, 8, 8\)'),
        (np.zeros((0, 8, 8, 3), np.uint8), 'has 0 frames'),
        (np.zeros((1, 8, 80, 3), np.uint8), '80 x 8 pixels'),
        (np.broadcast_to(np.uint8(0), (1, 9000, 9000, 3)), 'at most 8192'),
        (np.broadcast_to(np.uint8(0), (600_000, 8, 8, 3)), '600,000 frames'),
    ],
)
def test_bad_footage_is_named(source, message):
    with pytest.raises(DataError, match=message):
        list(open_footage(source))


@pytest.mark.parametrize(
    ('name', 'codec', 'options'),
    [
        ('v.mp4', 'libx264', dict(g='12')),
        ('v.mkv', 'libx264', {'x264-params': 'keyint=12:open-gop=1:b-adapt=0:scenecut=0'}),
        ('v.mp4', 'libx264', {'x264-params': 'keyint=12:intra-refresh=1'}),
        ('v.mov', 'libx265', {'x265-params': 'keyint=12:log-level=none'}),
        ('v.webm', 'libvpx-vp9', dict(g='12', deadline='realtime')),
        ('v.webm', 'libvpx', dict(g='12')),
        ('v.ts', 'libx264', dict(g='12')),
        ('v.avi', 'libx264', dict(g='12')),
        ('v.avi', 'mpeg4', dict(g='12', bf='2')),
        ('v.flv', 'libx264', dict(g='12')),
        ('v.mpg', 'mpeg2video', dict(g='12', bf='2')),
        ('v.h264', 'libx264', dict(g='12')),
    ],
)
def test_any_frames_of_any_container_are_exact_and_timed_from_zero(tmp_path, name, codec, options):
    frames = moving_square(60) + noise(60) // 16
    path = encode(tmp_path / name, frames, codec, rate=25, codec_options=options)
    footage, expected = pickle.loads(pickle.dumps(open_footage(path))), decoded(path)
    assert [frame.time for frame in footage] == pytest.approx(np.arange(60) / 25)
    for positions in [*([each] for each in range(60)), [59, 0, 0, 23, 24, 25]]:
        np.testing.assert_array_equal(footage.read(positions), expected[positions])
    some = footage.select([50, 3, 3, 58]).select([3, 0, 1, 2])
    assert [frame.name for frame in some] == ['00058', '00050', '00003', '00003']
    np.testing.assert_array_equal(everything(some), expected[[58, 50, 3, 3]])


@pytest.mark.parametrize('name', ['v.mp4', 'v.mkv', 'v.ts'])
def test_a_late_frame_is_decoded_from_its_own_keyframe(tmp_path, monkeypatch, name):
    options = {'x264-params': 'keyint=10:scenecut=0'}
    footage = open_footage(encode(tmp_path / name, moving_square(300), codec_options=options))
    seen, numbered = [], VideoFile._numbered
    spy = lambda *args: (seen.append(each[0]) or each for each in numbered(*args))  # noqa: E731
    monkeypatch.setattr(VideoFile, '_numbered', spy)
    footage.read([1, 292])
    assert seen == [0, 1, 290, 291, 292]


def test_a_recording_that_starts_between_keyframes_counts_only_its_frames(tmp_path):
    options = {'x264-params': 'keyint=10:scenecut=0'}
    path = encode(tmp_path / 'v.ts', noise(30), codec_options=options)
    with av.open(str(path)) as container:
        cut = [packet.pos for packet in container.demux()][4]
    content = path.read_bytes()
    path.write_bytes(content[: 3 * 188] + content[cut:])  # the first packets describe the streams
    np.testing.assert_array_equal(everything(path), decoded(path))
    assert len(open_footage(path)) == 20


@pytest.mark.parametrize('degrees', [0, 90, 180, 270])
@pytest.mark.parametrize('mirrored', [False, True])
def test_the_whole_display_matrix_is_applied(tmp_path, degrees, mirrored):
    def prepare(stream):
        stream.set_display_rotation(degrees, hflip=mirrored)

    path = encode(tmp_path / 'v.mp4', moving_square(2), prepare=prepare)
    expected = np.rot90(decoded(path), degrees // 90, axes=(1, 2))
    np.testing.assert_array_equal(everything(path), expected[:, :, :: -1 if mirrored else 1])


def test_hdr_has_the_colours_of_an_ordinary_screen(tmp_path):
    def prepare(stream):
        codec = stream.codec_context
        codec.color_trc, codec.color_primaries = ColorTrc.SMPTE2084, ColorPrimaries.BT2020

    # By the formulas of BT.1886, BT.2087 and BT.2100, with white at 203 cd/m2.
    to_2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    light = ((moving_square(2) / 255) ** 2.4 @ np.transpose(to_2020) * 203 / 10_000) ** 0.1593018
    coded = ((0.8359375 + 18.8515625 * light) / (1 + 18.6875 * light)) ** 78.84375
    frames = (255 * coded).round().astype(np.uint8)
    path = encode(tmp_path / 'v.mkv', frames, 'ffv1', 'yuv444p10le', prepare=prepare)
    pixels = everything(path)[1].astype(int)
    assert [*pixels[10, 10], *pixels[40, 50]] == pytest.approx([*RED, *GROUND], abs=12)


@pytest.mark.parametrize(('degrees', 'ratio'), [(0, Fraction(4, 3)), (90, Fraction(3, 4))])
def test_an_enlarged_copy_keeps_the_shape_of_the_pixels(tmp_path, degrees, ratio):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)
        stream.set_display_rotation(degrees)

    footage = open_footage(encode(tmp_path / 'v.mp4', moving_square(2), prepare=prepare))
    larger = (frame.pixels.repeat(2, 0).repeat(2, 1) for frame in footage)
    write_mp4(tmp_path / 'copy.mp4', larger, footage)
    with av.open(str(tmp_path / 'copy.mp4')) as container:
        assert container.streams.video[0].sample_aspect_ratio == ratio


@pytest.mark.parametrize('suffix', ['jpg', 'png', 'webp', 'tif'])
@pytest.mark.parametrize(
    ('orientation', 'stored'),
    [(2, np.fliplr), (3, lambda x: x[::-1, ::-1]), (6, np.rot90), (5, lambda x: x.swapaxes(0, 1))],
)
def test_a_datasets_frames_are_turned_by_their_tag(tmp_path, suffix, orientation, stored):
    (tags := Image.Exif())[0x0112], (upright,) = orientation, moving_square(1)
    Image.fromarray(stored(upright)).save(path := tmp_path / f'0.{suffix}', exif=tags)
    footage = ImageFiles([str(path)])
    assert footage.size() == (48, 64)
    assert np.abs(footage.read([0])[0].astype(int) - upright).mean() < 3


@pytest.mark.parametrize('suffix', ['gif', 'webp', 'png', 'tif'])
def test_an_animated_image_is_a_video(tmp_path, suffix):
    first, *others = map(Image.fromarray, frames := moving_square(4))
    path = tmp_path / f'v.{suffix}'
    first.save(
        path, save_all=True, append_images=others, duration=[100, 50, 200, 90], lossless=True
    )
    np.testing.assert_array_equal(everything(path), frames)
    np.testing.assert_array_equal(everything(open_footage(path).select([3, 1])), frames[[3, 1]])
    expected = np.arange(5) / 24 if suffix == 'tif' else [0, 0.1, 0.15, 0.35, 0.44]
    assert open_footage(path).times() == pytest.approx(expected)
    with pytest.raises(DataError, match='holds several frames'):
        ImageFiles([str(path)]).read([0])


def test_a_damaged_exif_tag_is_ignored(tmp_path):
    Image.new('RGB', (20, 10)).save(
        path := tmp_path / '0.jpg', exif=b'Exif\0\0garbage!', dpi=(9, 9)
    )
    assert everything(path).shape == (1, 10, 20, 3)


def test_a_phones_jpeg_with_a_second_picture_is_one_frame(tmp_path):
    first, second = map(Image.fromarray, moving_square(2))
    first.save(tmp_path / 'photo.jpg', 'MPO', save_all=True, append_images=[second])
    assert len(everything(tmp_path / 'photo.jpg')) == 1


@pytest.mark.parametrize(
    ('name', 'dtype', 'white'),
    [
        ('0.png', np.uint16, 65535),
        ('0.tif', '>u2', 65535),
        ('0.pgm', np.uint16, 65535),
        ('0.tif', np.int32, 65535),
        ('0.tif', np.float32, 1),
        ('0.tif', np.float32, 255),
    ],
)
def test_deep_and_float_pixels_keep_their_brightness(tmp_path, name, dtype, white):
    grey = np.arange(256).reshape(16, 16)
    Image.fromarray((grey * white / 255).astype(dtype)).save(tmp_path / name)
    np.testing.assert_array_equal(everything(tmp_path / name)[0], np.dstack([grey] * 3))


def test_what_is_transparent_is_not_seen(tmp_path):
    rgba = np.full((1, 16, 16, 4), 200, np.uint8)
    rgba[0, :, :, 3] = np.repeat([0, 51, 255, 255], 4)
    Image.fromarray(rgba[0]).save(tmp_path / '0.png')
    for path in (tmp_path / '0.png', encode(tmp_path / 'v.mkv', rgba, 'ffv1', 'bgra')):
        assert everything(path)[0, 0, ::4, 0].tolist() == [0, 40, 200, 200]


def test_tags_in_another_encoding_are_no_obstacle(tmp_path):
    def prepare(stream):
        stream.metadata['title'] = 'cafe-tag'

    path = encode(tmp_path / 'v.avi', noise(3), 'mpeg4', prepare=prepare)
    path.write_bytes(path.read_bytes().replace(b'cafe-tag', b'caf\xe9-tag'))
    assert len(everything(path)) == 3


def loud_seconds(path):
    with av.open(str(path)) as container:
        parts = list(container.decode(audio=0))
    loud = [part.time for part in parts if np.abs(part.to_ndarray()).mean() > 0.05]
    return loud[0], loud[-1], sum(part.samples for part in parts) / 48_000


@pytest.fixture
def with_a_beep(tmp_path):
    """Three seconds, with a tone from 1.5 to 2."""
    time = np.arange(3 * 48_000) / 48_000
    tone = 0.5 * np.sin(2000 * time) * (abs(time - 1.75) < 0.25)
    return encode(tmp_path / 'v.mkv', moving_square(30), tone=tone)


def test_a_part_of_a_video_gets_its_own_part_of_the_sound(with_a_beep, tmp_path):
    copy = copied(with_a_beep, tmp_path, start=1, end=2.4, stride=2)
    assert loud_seconds(copy) == pytest.approx((0.5, 1, 1.4), abs=0.06)
    assert open_footage(copy).times() == pytest.approx(np.arange(8) / 5)


def test_bad_sound_leaves_a_gap_and_costs_no_frame(with_a_beep, tmp_path):
    with av.open(str(with_a_beep)) as container:
        packets = [bytes(packet) for packet in container.demux(audio=0)]
    content = with_a_beep.read_bytes()
    for packet in packets[76:84]:
        content = content.replace(packet, b'\x3f' * len(packet))
    with_a_beep.write_bytes(content)
    with pytest.raises(av.FFmpegError):
        loud_seconds(with_a_beep)
    copy = copied(with_a_beep, tmp_path)
    assert len(everything(copy)) == 30
    assert loud_seconds(copy) == pytest.approx((1.5, 2, 3), abs=0.06)


@pytest.mark.parametrize(
    ('options', 'expected'),
    [
        (dict(start=0.1, end=0.3), range(3, 9)),
        (dict(start=0.9), range(27, 30)),
        (dict(stride=7), range(0, 30, 7)),
        (dict(fps=10), range(0, 30, 3)),
        (dict(fps=10, start=0.03, stride=2), range(1, 30, 6)),
        (dict(fps=30), range(30)),
        (dict(fps=60), range(30)),
    ],
)
@pytest.mark.parametrize('name', ['v.mp4', 'v.mkv'])
def test_frames_are_chosen_by_time(tmp_path, name, options, expected):
    footage = open_footage(encode(tmp_path / name, moving_square(30), rate=30), **options)
    assert [int(frame.name) for frame in footage] == list(expected)


def test_frames_without_timing_take_any_rate(tmp_path):
    with av.open(str(copied(noise(30), tmp_path, fps=29.97))) as container:
        assert float(container.streams.video[0].average_rate) == pytest.approx(29.97, abs=1e-3)
    with pytest.raises(DataError, match=r'no frame from 4 s to its end\. It lasts 3 s'):
        open_footage(noise(30), fps=10, start=4)


@pytest.mark.parametrize('seekable', [False, True])
@pytest.mark.parametrize('name', ['v.mp4', 'v.webp', 'v.jpg'])
def test_an_open_file_can_be_given_twice_and_leaves_no_copy(tmp_path, name, seekable):
    if name == 'v.mp4':
        encode(tmp_path / name, moving_square())
    else:
        first, *others = map(Image.fromarray, moving_square())
        first.save(tmp_path / name, append_images=others if name == 'v.webp' else [])
    file = io.BytesIO(content := (tmp_path / name).read_bytes())
    if not seekable:
        outlet, inlet = os.pipe()
        os.write(inlet, content)
        os.close(inlet)
        file = os.fdopen(outlet, 'rb')
    with file:
        np.testing.assert_array_equal(everything(file), everything(tmp_path / name))
        footage = open_footage(file)
    np.testing.assert_array_equal(everything(footage), everything(tmp_path / name))
    copy = Path(footage.paths[0])
    del file, footage
    gc.collect()
    assert not copy.parent.exists()


def test_a_heif_image_is_refused_rather_than_read_as_one_tile(tmp_path):
    (tmp_path / 'photo.HEIC').touch()
    with pytest.raises(DataError, match='Export it as a JPEG'):
        open_footage(tmp_path / 'photo.HEIC')


def test_a_bad_open_file_is_named():
    with pytest.raises(DataError, match='in binary mode'):
        open_footage(io.StringIO('text'))
    with pytest.raises(DataError, match=r'^the open file cannot be decoded'):
        open_footage(io.BytesIO(b'no video'))


@pytest.mark.parametrize(
    'pattern',
    [
        'cam1_{:05}.png',
        '{:05}_mask.png',
        '{:05}_cam2.JPG',
        'cam10_{}.png',
        '20240131_{:03}_v2.tif',
    ],
)
@pytest.mark.parametrize('numbers', [[7, 9, 10], [17]])
def test_a_frames_number_is_found_in_its_name(tmp_path, pattern, numbers):
    for name in [*map(pattern.format, numbers), '._00001.png', 'preview.png', '3.txt']:
        (tmp_path / name).touch()
    assert numbered_images(tmp_path) == {n: f'{tmp_path}/{pattern.format(n)}' for n in numbers}


@pytest.mark.parametrize(('on_disk', 'asked'), [('NFD', 'NFC'), ('NFC', 'NFD')])
def test_accents_are_found_in_either_spelling(tmp_path, on_disk, asked):
    (folder := tmp_path / unicodedata.normalize(on_disk, 'été/café')).mkdir(parents=True)
    assert as_spelt_on_disk(tmp_path, unicodedata.normalize(asked, 'été/café')).samefile(folder)


@pytest.mark.parametrize(
    ('files', 'expected'),
    [
        (['10.mp4', '2.MOV', '2.jpg', 'cover.png', 'notes.txt', '._2.mp4'], ['2', '10']),
        (['0.jpg', '1.jpg', 'preview.mp4'], []),
        (['bear/0.jpg', 'dog/0.jpg', 'out/overlay.png', 'empty/a.txt'], ['bear', 'dog']),
        (['a.mp4', 'A.mov', 'b.c.mp4'], ['in-A-mov', 'in-a-mp4', 'b.c']),
    ],
)
def test_a_folder_is_one_video_or_holds_several(tmp_path, files, expected):
    for path in (tmp_path / 'in' / name for name in files):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    videos = videos_in(tmp_path / 'in', is_output=lambda folder: folder.name == 'out')
    assert list(name_videos(videos)) == expected
