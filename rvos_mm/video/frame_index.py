"""Which frames a video file holds, when they are shown, and where decoding can start."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import av
import numpy as np

from rvos_mm.errors import DataError

# In these, a progressive video has one packet for each frame, which bears the frame's time.
PLAIN_CONTAINERS = ('mov', 'matroska')
PLAIN_CODECS = ('h264', 'hevc', 'vp9', 'av1')
PROGRESSIVE = (0, 1)  # FFmpeg's field orders "unknown" and "progressive"


class Keyframe(NamedTuple):
    """``pts`` is its time stamp, and ``seek_to`` one from which any container reaches it."""

    position: int
    pts: int
    seek_to: int


class Entry(NamedTuple):
    """A packet or a decoded frame, with times in the stream's units."""

    pts: Any
    duration: int


@dataclass(frozen=True)
class FrameIndex:
    """The T frames of a video file, in the order in which they are shown.

    Attributes:
        times: (T + 1,) the second at which each appears, and at which the last ends.
        stamps: (T,) their time stamps. None if those are missing or out of order, and then there
            are no ``keyframes`` either.
    """

    times: np.ndarray
    stamps: np.ndarray | None
    keyframes: Sequence[Keyframe]

    def keyframe_before(self, position: int) -> Keyframe | None:
        """The nearest at or before ``position``, or None for the start of the file."""
        count = bisect_right(self.keyframes, position, key=lambda keyframe: keyframe.position)
        return self.keyframes[count - 1] if count else None

    def runs(self, positions: Sequence[int], longest_gap: int = 16) -> Iterator[list[int]]:
        """Split ``positions`` wherever seeking is needed, or saves over ``longest_gap`` frames."""
        run: list[int] = []
        for position in positions:
            start = keyframe.position if (keyframe := self.keyframe_before(position)) else 0
            if run and (position < run[-1] or start > run[-1] + longest_gap):
                yield run
                run = []
            run.append(position)
        if run:
            yield run


def read_index(stream: Any, name: str, default_rate: float) -> FrameIndex:
    """Index a newly opened video stream. Its header's count of frames is often wrong."""
    packets, starts = _read_packets(stream, name)
    if _packets_are_frames(stream, packets, starts):
        frames = sorted(packets)
    else:
        with av.open(stream.container.name, metadata_errors='replace') as again:
            (decoded := again.streams[stream.index]).codec_context.thread_count = 1
            frames = [Entry(frame.pts, frame.duration) for frame in again.decode(decoded)]
    if not frames:
        raise DataError(f'No frame of {name} can be decoded.')

    unit, usual = stream.time_base, 1 / float(stream.guessed_rate or default_rate)
    stamps = np.array([frame.pts for frame in frames])
    if any(frame.pts is None for frame in frames) or (np.diff(stamps) <= 0).any():
        return FrameIndex(np.arange(len(frames) + 1) * usual, None, [])
    times = stamps * float(unit.numerator) / unit.denominator
    end = times[-1] + (float(frames[-1].duration * unit) or usual)
    positions = {pts: position for position, pts in enumerate(stamps.tolist())}
    keyframes = [Keyframe(positions[pts], pts, to) for pts, to in starts if positions.get(pts)]
    return FrameIndex(np.append(times, end), stamps, sorted(keyframes))


def _read_packets(stream: Any, name: str) -> tuple[list[Entry], list[tuple[Any, Any]]]:
    """The packets that are shown, and each keyframe's ``pts`` and ``seek_to``.

    A file that is cut off is refused, because FFmpeg would read its start without complaint.
    """
    packets, starts, broken = [], [], False
    ends: dict[Any, int] = {}  # by stream
    for packet in stream.container.demux():
        pts, duration, owner = packet.pts, packet.duration or 0, packet.stream
        if pts is not None:
            ends[owner] = max(ends.get(owner, 0), pts + duration)
        if owner is stream and packet.size:
            broken |= packet.is_corrupt
            if not packet.is_discard:
                packets.append(Entry(pts, duration))
            if packet.is_keyframe:
                starts.append((pts, pts if packet.dts is None else packet.dts))
    end = max((float(last * owner.time_base) for owner, last in ends.items()), default=0)
    if broken or _ends_early(stream, end):
        raise DataError(f'{name} is cut off or damaged: its data ends after {end:.1f} s.')
    return packets, starts


def _ends_early(stream: Any, end: float) -> bool:
    """Whether the file's own index or duration promises more."""
    container = stream.container
    if 'matroska' in container.format.name and end < (container.duration or 0) / 1e6 - 0.25:
        return True
    size = container.size
    return any(entry.pos + entry.size > size for entry in stream.index_entries)


def _packets_are_frames(
    stream: Any, packets: Sequence[Entry], starts: Sequence[tuple[Any, Any]]
) -> bool:
    """Otherwise packets may be fields, hidden frames or frames before the first keyframe."""
    codec, stamps = stream.codec_context, {packet.pts for packet in packets}
    return (
        stream.container.format.name.startswith(PLAIN_CONTAINERS)
        and (codec.codec.canonical_name in PLAIN_CODECS or codec.codec.intra_only)
        and (codec.field_order in PROGRESSIVE or codec.codec.intra_only)
        and None not in stamps
        and 0 < len(stamps) == len(packets)
        and any(pts is not None and pts <= min(stamps) for pts, _ in starts[:1])
    )
