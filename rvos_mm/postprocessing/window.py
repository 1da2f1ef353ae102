"""Some frames of one shot, encoded once for all objects, and the tracks made in them so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .overlap import iou
from .sam2 import SAM2, Answer, Features

SAME_START = 0.85  # the IoU from which two masks would lead to the same track
LONGEST_STEP = 12  # frames; over longer gaps SAM 2 often loses the thing


class Anchor(NamedTuple):
    """The mask from which a track starts, and its frame in the window."""

    frame: int
    answer: Answer


class Track(NamedTuple):
    """A thing on n frames: ``logits`` (n, G, G), and the ``quality`` (n,) that SAM 2 expects."""

    anchor: Anchor
    logits: np.ndarray
    quality: np.ndarray

    @property
    def masks(self) -> np.ndarray:
        return self.logits > 0

    @staticmethod
    def united(tracks: Sequence['Track']) -> 'Track':
        """Several things as one, under the first one's anchor."""
        anchors, logits, qualities = zip(*tracks, strict=True)
        return Track(anchors[0], np.max(logits, axis=0), np.max(qualities, axis=0))


@dataclass
class Window:
    """Follows things through ``features``. ``on_step`` is called for each frame that is tracked."""

    sam: SAM2
    features: Sequence[Features]
    on_step: Callable[[], object] = lambda: None
    _followed: list[dict[int, Answer]] = field(default_factory=list, init=False)

    def __len__(self) -> int:
        return len(self.features)

    def follow(self, anchor: Anchor, frames: Sequence[int]) -> Track:
        """Track both ways over ascending ``frames``, which may leave gaps.

        A thing that was followed for another expression already is not followed again.
        """
        answers = self._recall(anchor, frames) or self._track(anchor, frames)
        logits, quality = zip(*(answers[frame] for frame in frames), strict=True)
        return Track(anchor, np.stack(logits), np.array(quality))

    def _recall(self, anchor: Anchor, frames: Sequence[int]) -> dict[int, Answer] | None:
        for answers in self._followed:
            if answers.keys() >= {anchor.frame, *frames}:
                known = answers[anchor.frame]
                if iou(known.logits > 0, anchor.answer.logits > 0) >= SAME_START:
                    return answers
        return None

    def _track(self, anchor: Anchor, frames: Sequence[int]) -> dict[int, Answer]:
        answers = {anchor.frame: anchor.answer}
        stops = sorted({anchor.frame, *frames})
        route = [each for gap in pairwise(stops) for each in range(*gap, LONGEST_STEP)] + stops[-1:]
        later = [frame for frame in route if frame > anchor.frame]
        earlier = [frame for frame in reversed(route) if frame < anchor.frame]
        for way in filter(None, (later, earlier)):
            features = [self.features[frame] for frame in (anchor.frame, *way)]
            for frame, answer in zip(way, self.sam.follow(anchor.answer, features), strict=True):
                answers[frame] = answer
                self.on_step()
        self._followed.append(answers)
        return answers
