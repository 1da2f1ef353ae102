"""Footage that FFmpeg decodes."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from fractions import Fraction
from functools import cached_property
from itertools import chain, count, dropwhile
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from rvos_mm.errors import DataError

from .footage import DEFAULT_RATE, Footage
from .frame_index import FrameIndex, Keyframe, read_index
from .pixels import is_sideways, video_pixels


class VideoFile(Footage):
    """A video file. It is indexed once, so that reading starts at the nearest keyframe."""

    is_timed = True

    def __init__(self, path: str, rate: float = DEFAULT_RATE) -> None:
        self.name, self.paths, self.rate = path, [path], rate

    def __len__(self) -> int:
        return len(self.index.times) - 1

    def times(self) -> np.ndarray:
        return self.index.times - self.index.times[0]

    def pixel_ratio(self) -> Fraction:
        with self.open() as stream:
            ratio = Fraction(stream.sample_aspect_ratio or 1)
            return 1 / ratio if is_sideways(next(stream.container.decode(stream))) else ratio

    def decode(self, positions: Sequence[int]) -> Iterator[np.ndarray]:
        converter = VideoReformatter()
        for run in self.index.runs(positions):
            with closing(self._frames_from(self.index.keyframe_before(run[0]))) as frames:
                reached = -1
                for position in run:
                    while reached < position:
                        reached, frame = next(frames)
                    yield video_pixels(frame, converter)

    @cached_property
    def index(self) -> FrameIndex:
        with self.open() as stream:
            return read_index(stream, self.name, self.rate)

    @contextmanager
    def open(self) -> Iterator[Any]:
        """PyAV's video stream. A failure while it is open names the file."""
        path = str(Path(self.paths[0]).absolute())  # never taken for a URL
        try:
            with av.open(path, metadata_errors='replace') as container:
                cover = av.stream.Disposition.attached_pic
                videos = [each for each in container.streams.video if cover not in each.disposition]
                if not videos:
                    raise DataError(f'{self} holds no video.')
                if videos[0].codec_context is None:
                    raise DataError(f'{self} has a codec that FFmpeg lacks. Convert it to H.264.')
                # FFmpeg's threads do not survive the fork of a data loader's worker, which would
                # wait for them for ever.
                videos[0].codec_context.thread_count = 1
                yield videos[0]
        except av.FFmpegError as error:
            raise DataError(
                f'{self} cannot be decoded as a video: {error.strerror}. '
                'It may be cut off or damaged.'
            ) from error

    def _frames_from(self, keyframe: Keyframe | None) -> Generator[tuple[int, Any], None, None]:
        """Yield each frame after its position, from the keyframe or else from the start."""
        if keyframe:
            with self.open() as stream:
                if frames := _seek(stream, keyframe):
                    yield from self._numbered(frames, keyframe.position)
        with self.open() as stream:
            yield from self._numbered(stream.container.decode(stream), 0)

    def _numbered(self, frames: Iterator[Any], first: int) -> Iterator[tuple[int, Any]]:
        """A lost frame would shift all later ones under their masks, so it is an error."""
        stamps = self.index.stamps
        for position in count(first):
            frame = next(frames, None)
            if frame is None or (stamps is not None and frame.pts != stamps[position]):
                raise DataError(f'{self} is damaged: its frame {position} cannot be decoded.')
            yield position, frame


def _seek(stream: Any, keyframe: Keyframe) -> Iterator[Any] | None:
    """The frames from the keyframe on, or None if decoding cannot start there after all."""
    try:
        stream.container.seek(keyframe.seek_to, stream=stream)
        packets = dropwhile(
            lambda packet: packet.pts != keyframe.pts, stream.container.demux(stream)
        )
        frames = (frame for packet in packets for frame in packet.decode())
        first = next((frame for frame in frames if frame.pts >= keyframe.pts), None)
    except av.FFmpegError:
        return None
    is_exact = first is not None and first.pts == keyframe.pts and first.key_frame
    return chain([first], frames) if is_exact else None
