"""The choices of a test protocol that fall to the model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

from rvos_mm.errors import ConfigError, check_choice
from rvos_mm.precision import PRECISIONS

_LEAST = {'window': 1, 'lookahead': 0, 'fill_last_window': 0, 'frames_per_pass': 1}


@dataclass(frozen=True)
class PredictOptions:
    """A detector's ``test_cfg``.

    Attributes:
        all_queries: Keep every query's masks, as mAP needs, instead of the best track's.
        score_threshold: Unite the masks of all queries whose mean score is above it, which may be
            none, instead of taking the best one.
        window: The number of frames that the model sees at once; None for the whole clip.
        lookahead: With None, each window picks its own best query. With a number, the scores of
            all earlier frames and of that many later ones count too, which keeps to one object.
        fill_last_window: Whether a short last window reaches back for its full length, or the
            number of frames that it reaches back to have.
        frames_per_pass: How many (expression, key frame) pairs are decoded together: by default 8
            on the CPU and 64 on a GPU. It bounds the decoder's memory and changes no result. A
            decoder that attends across frames, as ReferFormer's does, takes at least one window.
        text_as_written: Do not lower-case the expressions.
        groups: How several expressions of one object are read. 'fuse' needs the model's
            ``expression_fusion``, 'rank' takes the most confident one, and 'join' makes them one
            string. None fuses if the model can, and otherwise ranks.
        resize: What is brought to the video's size: the 'masks', or the 'logits'.
        exclusive: Give each pixel to at most one object of an annotator's set.
        postprocess: The config of a post-processor, or a list of them, which run in turn.
        precision: The type that the network and the post-processors compute in.
    """

    all_queries: bool = False
    score_threshold: float | None = None
    window: int | None = None
    lookahead: int | None = None
    fill_last_window: bool | int = True
    frames_per_pass: int | None = None
    text_as_written: bool = False
    groups: Literal['fuse', 'rank', 'join'] | None = None
    resize: Literal['masks', 'logits'] = 'masks'
    exclusive: bool = False
    postprocess: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None
    precision: str = 'float32'

    def __post_init__(self) -> None:
        check_choice('test_cfg.groups', self.groups, ('fuse', 'rank', 'join', None))
        check_choice('test_cfg.resize', self.resize, ('masks', 'logits'))
        check_choice('test_cfg.precision', self.precision, PRECISIONS)
        for name, least in _LEAST.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int) and value >= least):
                raise ConfigError(
                    f'test_cfg.{name} must be a whole number of at least {least}, not {value!r}.'
                )
        if self.all_queries and (self.exclusive or self.score_threshold is not None):
            raise ConfigError(
                'test_cfg.all_queries cannot be combined with exclusive or score_threshold.'
            )
        if not all(isinstance(step, Mapping) for step in self.postprocessors):
            raise ConfigError(
                f"test_cfg.postprocess must be like dict(type='NAME'), not {self.postprocess!r}."
            )

    @classmethod
    def of(cls, test_cfg: Mapping[str, Any] | None) -> Self:
        for name in test_cfg or {}:
            check_choice('A key of test_cfg', name, tuple(each.name for each in fields(cls)))
        return cls(**(test_cfg or {}))

    @property
    def shortest_window(self) -> int:
        """``fill_last_window`` as a number of frames."""
        full = self.window or 0
        return full if self.fill_last_window is True else min(self.fill_last_window or 0, full)

    @property
    def postprocessors(self) -> list[Mapping[str, Any]]:
        """``postprocess`` as a list."""
        steps = self.postprocess or []
        return [steps] if isinstance(steps, Mapping) else list(steps)
