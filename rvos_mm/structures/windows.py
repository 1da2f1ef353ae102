"""Cutting a video into clips."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Frame = TypeVar('Frame')


def covering_windows(
    frames: Iterable[Frame], length: int | None, shortest: int
) -> Iterator[tuple[list[Frame], int]]:
    """Yield consecutive windows of ``length`` frames, each with the number that it borrowed.

    The last window borrows frames from the one before until it has the ``shortest`` length, so that
    it is not short of context. A video shorter than ``length``, or any with None, is one window.
    """
    frames = iter(frames)
    previous: list[Frame] = []
    while own := list(islice(frames, length)):
        borrowed = previous[len(own) - shortest :] if len(own) < shortest else []
        previous = own
        yield borrowed + own, len(borrowed)
