"""H.264 and AAC in an MP4 file, which every browser plays."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from fractions import Fraction
from heapq import merge
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from rvos_mm.video.frames import VideoFile

from .footage import Frame

TICK = Fraction(1, 90_000)


def write_mp4(path: Path, frames: Iterable[Frame], source: VideoFile | None = None) -> None:
    """Write ``frames`` at their own times, with the sound and the pixel shape of ``source``."""
    first = next(frames := iter(frames))
    with ExitStack() as files:
        original = files.enter_context(source.open()) if source else None
        output = files.enter_context(
            av.open(str(path.absolute()), 'w', 'mp4', container_options={'movflags': 'faststart'})
        )
        start = first.time
        if original and original.start_time is not None:
            start = min(start, original.start_time / av.time_base)
        picture = _add_picture(output, first, original)
        tracks = [_picture_packets(picture, chain([first], frames), start)]
        if original and original.streams.audio:
            sound = output.add_stream('aac', rate=48_000, layout='stereo')
            tracks.append(_sound_packets(sound, original, start))
        for packet in merge(*tracks, key=lambda packet: packet.dts * packet.time_base):
            output.mux(packet)


def _add_picture(output: Any, first: Frame, original: Any) -> Any:
    # Reordered frames would give a video of varying rate a wrong duration.
    options = {'crf': '20', 'preset': 'veryfast', 'bf': '0'}
    rate = Fraction(1 / first.duration).limit_denominator(1001)
    stream = output.add_stream('libx264', rate=rate, options=options)
    codec = stream.codec_context
    codec.height, codec.width = _even(first.pixels).shape[:2]
    codec.pix_fmt, codec.time_base = 'yuv420p', TICK
    codec.colorspace, codec.color_range = Colorspace.ITU709, ColorRange.MPEG
    if original and (ratio := original.streams.video[0].sample_aspect_ratio):
        turned = original.streams.video[0].codec_context.height != len(first.pixels)
        codec.sample_aspect_ratio = 1 / ratio if turned else ratio
    return stream


def _even(pixels: np.ndarray) -> np.ndarray:
    """Browsers need colour at half resolution, and so even sides."""
    height, width, _ = pixels.shape
    return np.pad(pixels, [(0, height % 2), (0, width % 2), (0, 0)], mode='edge')


def _picture_packets(stream: Any, frames: Iterable[Frame], start: float) -> Iterator[Any]:
    tick = -1
    for frame in frames:
        picture = av.VideoFrame.from_ndarray(_even(frame.pixels), format='rgb24').reformat(
            format='yuv420p', dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
        )
        tick = max(round((frame.time - start) / TICK), tick + 1)
        picture.pts, picture.time_base, picture.duration = tick, TICK, round(frame.duration / TICK)
        yield from stream.encode(picture)
    yield from stream.encode()


def _sound_packets(stream: Any, original: Any, start: float) -> Iterator[Any]:
    for sound in original.decode(audio=0):
        if sound.pts is not None:
            sound.pts -= round(start / sound.time_base)
        yield from stream.encode(sound)
    yield from stream.encode()
