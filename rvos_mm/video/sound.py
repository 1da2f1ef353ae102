"""The sound that goes with some footage."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, cast

import av

from .footage import Footage
from .video_file import VideoFile

RATE = 48_000


def sound_of(footage: Footage) -> Iterator[av.AudioFrame]:
    """Stereo from the first frame to the last, without whatever cannot be decoded."""
    if not isinstance(file := footage.whole, VideoFile):
        return
    start, end = file.index.times[0] + footage.times()[[0, -1]]
    with file.open() as video, suppress(av.FFmpegError):
        streams = [each for each in video.container.streams.audio if each.codec_context]
        if streams:
            yield from _between(_decode(streams[0]), start, end)


def _decode(stream: Any) -> Iterator[av.AudioFrame]:
    for packet in stream.container.demux(stream):
        with suppress(av.FFmpegError):
            yield from packet.decode()


def _between(sounds: Iterator[av.AudioFrame], start: float, end: float) -> Iterator[av.AudioFrame]:
    """FFmpeg's filters cut the sound, and fill its gaps with silence so that it stays in step."""
    if (first := next(sounds, None)) is None:
        return
    graph = av.filter.Graph()
    graph.threads = 1
    graph.link_nodes(
        graph.add_abuffer(
            sample_rate=first.rate,
            format=first.format,
            layout=first.layout,
            time_base=first.time_base,
        ),
        graph.add('atrim', f'start={start:f}:end={end:f}'),
        graph.add('asetpts', f'PTS-({start:f})/TB'),
        graph.add('aresample', f'{RATE}:async=1:min_hard_comp=0.01:first_pts=0'),
        graph.add('aformat', 'sample_fmts=fltp:channel_layouts=stereo'),
        graph.add('abuffersink'),
    ).configure()
    for sound in chain([first], sounds, [None]):
        graph.push(sound)
        with suppress(av.BlockingIOError):
            while True:
                yield cast(av.AudioFrame, graph.pull())
