"""Pictures of some footage as a video file, with that footage's timing."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from heapq import merge
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from .footage import Footage
from .sound import RATE, sound_of

TICK = Fraction(1, 120_000)  # every usual frame rate, such as 29.97, is a whole number of these


def write_mp4(path: Path, pictures: Iterable[np.ndarray], footage: Footage) -> None:
    """Write H.264 and AAC, which every browser plays.

    Args:
        pictures: (H, W, 3) RGB for each frame of ``footage``, at any one size.
        footage: Gives the frames' times, the pixel ratio and the sound.
    """
    # Reordered frames would give a video of varying rate a wrong duration.
    options = {'crf': '20', 'preset': 'veryfast', 'bf': '0'}
    with av.open(str(path.absolute()), 'w', 'mp4', options={'movflags': 'faststart'}) as output:
        tracks = [
            _add_pictures(output, map(_even, pictures), footage, 'libx264', 'yuv420p', options)
        ]
        if (first := next(sound := sound_of(footage), None)) is not None:
            stream = output.add_stream('aac', rate=RATE, layout='stereo')
            tracks.append(_encode(stream, chain([first], sound)))
        for packet in merge(*tracks, key=lambda packet: packet.dts * packet.time_base):
            output.mux(packet)


def write_prores(path: Path, pictures: Iterable[np.ndarray], footage: Footage) -> None:
    """Write (H, W, 4) RGBA ``pictures`` as ProRes 4444, which video editors read with its alpha."""
    options = {'profile': '4444', 'vendor': 'apl0', 'qscale': '4'}
    with av.open(str(path.absolute()), 'w', 'mov') as output:
        for packet in _add_pictures(
            output, pictures, footage, 'prores_ks', 'yuva444p10le', options
        ):
            output.mux(packet)


def _add_pictures(
    output: Any,
    pictures: Iterable[np.ndarray],
    footage: Footage,
    codec_name: str,
    pixel_format: str,
    options: dict[str, str],
) -> Iterator[Any]:
    """Add a video stream, and return its packets, which are encoded as they are asked for."""
    first, times = next(pictures := iter(pictures)), footage.times()
    ticks = ((times - times[0]) / float(TICK)).round().astype(int).tolist()
    rate = Fraction(1 / np.diff(times[:-1] if len(footage) > 1 else times).mean())
    stream = output.add_stream(codec_name, rate=rate.limit_denominator(1001), options=options)
    codec, converter = stream.codec_context, VideoReformatter()
    codec.height, codec.width, channels = first.shape
    codec.pix_fmt, codec.time_base = pixel_format, TICK
    codec.colorspace, codec.color_range = Colorspace.ITU709, ColorRange.MPEG
    codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
    codec.sample_aspect_ratio = footage.pixel_ratio()

    def frames() -> Iterator[av.VideoFrame]:
        for pixels, (start, end) in zip(chain([first], pictures), pairwise(ticks), strict=True):
            frame = converter.reformat(
                av.VideoFrame.from_ndarray(pixels, format='rgba' if channels == 4 else 'rgb24'),
                format=pixel_format,
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
            frame.pts, frame.duration, frame.time_base = start, end - start, TICK
            yield frame

    return _encode(stream, frames())


def _encode(stream: Any, frames: Iterable[Any]) -> Iterator[Any]:
    for frame in chain(frames, [None]):
        yield from stream.encode(frame)


def _even(pixels: np.ndarray) -> np.ndarray:
    """Browsers need colour at half resolution, and so even sides."""
    height, width, _ = pixels.shape
    return np.pad(pixels, [(0, height % 2), (0, width % 2), (0, 0)], mode='edge')
