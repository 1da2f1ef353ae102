"""The choices of a test protocol that fall to the model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from rvos_mm.errors import ConfigError, check_choice
from rvos_mm.structures import covering_windows


@dataclass(frozen=True)
class PredictOptions:
    """A detector's ``test_cfg``.

    Attributes:
        all_queries: Keep every query's masks, as mAP needs, instead of the best track's.
        window: Frames seen at once; None for the whole clip. Each window picks its own best query.
        fill_last_window: Whether a short last window reaches back for its full length.
        frames_per_pass: How many (expression, key frame) pairs are decoded together. It bounds
            memory and does not change the results.
        text_as_written: Do not lower-case the expressions.
        groups: How several expressions of one object are read. 'fuse' needs the model's
            ``expression_fusion``, 'rank' takes the most confident one, and 'join' makes them one
            string. None fuses if the model can, and otherwise ranks.
        resize: What is brought to the video's size: the 'masks', or the 'logits'.
        exclusive: Give each pixel to at most one object of an annotator's set.
    """

    all_queries: bool = False
    window: int | None = None
    fill_last_window: bool = True
    frames_per_pass: int = 32
    text_as_written: bool = False
    groups: Literal['fuse', 'rank', 'join'] | None = None
    resize: Literal['masks', 'logits'] = 'masks'
    exclusive: bool = False

    def __post_init__(self) -> None:
        check_choice('test_cfg.groups', self.groups, ('fuse', 'rank', 'join', None))
        check_choice('test_cfg.resize', self.resize, ('masks', 'logits'))
        if self.exclusive and self.all_queries:
            raise ConfigError('test_cfg.exclusive needs one mask per object, not all_queries.')

    def windows(
        self, num_frames: int, key_frames: Sequence[int]
    ) -> Iterator[tuple[slice, list[int]]]:
        """Each window that has key frames of its own, with their positions in it."""
        done = 0
        for window in covering_windows(
            num_frames, self.window or num_frames, self.fill_last_window
        ):
            if keys := [key - window.start for key in key_frames if done <= key < window.stop]:
                yield slice(window.start, window.stop), keys
            done = window.stop

    def readings(self, group: Sequence[str], can_fuse: bool) -> list[Sequence[str]]:
        """The alternatives to try for a group; the sentences within one are read together."""
        if self.groups == 'fuse' and not can_fuse:
            raise ConfigError("test_cfg.groups='fuse' needs a model with an expression_fusion.")
        if self.groups == 'join':
            return [[' '.join(group)]]
        if self.groups == 'rank' or not can_fuse:
            return [[sentence] for sentence in group]
        return [group]
