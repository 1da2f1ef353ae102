"""The choices of a test protocol that fall to the model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from rvos_mm.errors import ConfigError, check_choice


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

    def readings(self, group: Sequence[str], can_fuse: bool) -> list[Sequence[str]]:
        """The alternatives to try for a group; the sentences within one are read together."""
        if self.groups == 'fuse' and not can_fuse:
            raise ConfigError("test_cfg.groups='fuse' needs a model with an expression_fusion.")
        if self.groups == 'join':
            return [[' '.join(group)]]
        if self.groups == 'rank' or not can_fuse:
            return [[sentence] for sentence in group]
        return [group]
