"""The frames of a video, wherever they come from."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from rvos_mm.errors import DataError

from .frames import Size, check_size

DEFAULT_RATE = 24


class Frame(NamedTuple):
    """``pixels`` (H, W, 3) uint8 RGB, shown ``time`` seconds after the source's first frame."""

    name: str
    pixels: np.ndarray
    time: float


class Footage(ABC):
    """Frames of one size, as a player shows them. Only those that are asked for are decoded.

    Footage can be pickled, and iterated over any number of times in bounded memory.

    Attributes:
        name: What messages call it, which is its path if it has one.
        paths: The files that it is read from.
        is_timed: Whether the source says when its frames are shown.
        rate: The frames per second where it does not.
        temporary_file: Keeps the copy of an open file on the disk for as long as it is needed.
    """

    name: str
    paths: Sequence[str] = ()
    is_timed = False
    rate: float = DEFAULT_RATE
    temporary_file: object = None

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def decode(self, positions: Sequence[int]) -> Iterator[np.ndarray]:
        """Yield the (H, W, 3) uint8 RGB pixels at each position. Ascending ones are quickest."""

    def __str__(self) -> str:
        return self.name

    def __iter__(self) -> Iterator[Frame]:
        times = self.times()
        for position, pixels in enumerate(self._decode_alike(range(len(self)))):
            yield Frame(self.frame_name(position), pixels, float(times[position]))

    def read(self, positions: Sequence[int]) -> np.ndarray:
        """(T, H, W, 3) uint8 RGB. The positions may repeat, and come in any order."""
        order = np.argsort(positions).tolist()
        ascending = self._decode_alike([positions[place] for place in order])
        for place, pixels in zip(order, ascending, strict=True):
            if place == order[0]:
                frames = np.empty((len(order), *pixels.shape), np.uint8)
            frames[place] = pixels
        return frames

    def select(self, positions: Sequence[int]) -> 'Footage':
        """The frames at these positions, which keep their names and times."""
        return Selection(self, positions)

    def size(self) -> Size:
        """Height and width."""
        _, height, width, _ = self.read([0]).shape
        return height, width

    def frame_name(self, position: int) -> str:
        return f'{position:05}'

    def times(self) -> np.ndarray:
        """(T + 1,) the second at which each frame appears, and at which the last one ends."""
        return np.arange(len(self) + 1) / self.rate

    def pixel_ratio(self) -> Fraction:
        """The width of a pixel on the screen, divided by its height."""
        return Fraction(1)

    @property
    def whole(self) -> 'Footage':
        """The footage that these frames were selected from."""
        return self

    def _decode_alike(self, positions: Sequence[int]) -> Iterator[np.ndarray]:
        if (last := max(positions, default=-1)) >= len(self):
            raise DataError(f'{self} ends before its frame {last + 1}.')
        size = None
        for position, pixels in zip(positions, self.decode(positions), strict=True):
            size = size or pixels.shape[:2]
            if pixels.shape[:2] != size:
                check_size(self._place(position), pixels.shape[:2], self._place(positions[0]), size)
            yield pixels

    def _place(self, position: int) -> str:
        """Where a frame is, for messages."""
        return f'Frame {self.frame_name(position)} of {self}'


class Selection(Footage):
    """Some frames of other footage."""

    def __init__(self, source: Footage, positions: Sequence[int]) -> None:
        self.source, self.positions = source, positions
        self.name, self.paths, self.is_timed = source.name, source.paths, source.is_timed

    def __len__(self) -> int:
        return len(self.positions)

    def decode(self, positions: Sequence[int]) -> Iterator[np.ndarray]:
        return self.source._decode_alike([self.positions[each] for each in positions])

    def select(self, positions: Sequence[int]) -> Footage:
        return Selection(self.source, [self.positions[each] for each in positions])

    def frame_name(self, position: int) -> str:
        return self.source.frame_name(self.positions[position])

    def times(self) -> np.ndarray:
        """Each frame lasts until the next, and the last spans as many as the one before it."""
        last = self.positions[-1]
        step = max(1, last - self.positions[-2]) if len(self) > 1 else 1
        return self.source.times()[[*self.positions, min(last + step, len(self.source))]]

    def pixel_ratio(self) -> Fraction:
        return self.source.pixel_ratio()

    @property
    def whole(self) -> Footage:
        return self.source


class FrameArray(Footage):
    """A (T, H, W, 3) uint8 RGB array, or one (H, W, 3) frame."""

    name = 'the array'

    def __init__(self, array: np.ndarray, rate: float = DEFAULT_RATE) -> None:
        self.frames, self.rate = array[None] if array.ndim == 3 else array, rate
        if array.dtype != np.uint8 or self.frames.ndim != 4 or array.shape[-1] != 3:
            raise DataError(
                'An array of frames must be (T, H, W, 3) uint8 RGB, '
                f'not {array.shape} {array.dtype}.'
            )

    def __len__(self) -> int:
        return len(self.frames)

    def decode(self, positions: Sequence[int]) -> Iterator[np.ndarray]:
        return (self.frames[position] for position in positions)
