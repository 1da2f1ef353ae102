"""Footage as users bring it, and the video that we write."""

from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from rvos_mm.errors import DataError
from rvos_mm.video import open_footage, write_mp4


def noise(frames=12, height=48, width=64):
    return np.random.default_rng(0).integers(256, size=(frames, height, width, 3), dtype=np.uint8)


def encode(path, frames, codec='libx264', pix_fmt='yuv420p', times=None, **options):
    with av.open(str(path), 'w', container_options=options) as container:
        stream = container.add_stream(codec, rate=10)
        stream.codec_context.height, stream.codec_context.width = frames.shape[1:3]
        stream.codec_context.pix_fmt = pix_fmt
        if times:
            stream.codec_context.time_base = Fraction(1, 1000)
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, format='rgb24')
            if times:
                frame.pts, frame.time_base = times[index], Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def copied(source, tmp_path):
    footage = open_footage(source)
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
