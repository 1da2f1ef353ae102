"""The choices of a test protocol that fall to the model."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from torch import Tensor

from rvos_mm.errors import ConfigError, check_choice
from rvos_mm.structures import Choices, covering_windows


@dataclass(frozen=True)
class PredictOptions:
    """A detector's ``test_cfg``.

    Attributes:
        all_queries: Keep every query's masks, as mAP needs, instead of the best track's.
        score_threshold: Unite the masks of all queries whose mean score is above it, which may be
            none, instead of taking the best one.
        window: Frames seen at once; None for the whole clip.
        lookahead: With None, each window picks its own best query. With a number, the scores of
            all earlier frames and of that many later ones count too, which keeps to one object.
        fill_last_window: Whether a short last window reaches back for its full length.
        frames_per_pass: How many (expression, key frame) pairs are decoded together. It bounds
            memory and does not change the results. By default 8 on the CPU and 64 on a GPU.
        text_as_written: Do not lower-case the expressions.
        groups: How several expressions of one object are read. 'fuse' needs the model's
            ``expression_fusion``, 'rank' takes the most confident one, and 'join' makes them one
            string. None fuses if the model can, and otherwise ranks.
        resize: What is brought to the video's size: the 'masks', or the 'logits'.
        exclusive: Give each pixel to at most one object of an annotator's set.
    """

    all_queries: bool = False
    score_threshold: float | None = None
    window: int | None = None
    lookahead: int | None = None
    fill_last_window: bool = True
    frames_per_pass: int | None = None
    text_as_written: bool = False
    groups: Literal['fuse', 'rank', 'join'] | None = None
    resize: Literal['masks', 'logits'] = 'masks'
    exclusive: bool = False

    def __post_init__(self) -> None:
        check_choice('test_cfg.groups', self.groups, ('fuse', 'rank', 'join', None))
        check_choice('test_cfg.resize', self.resize, ('masks', 'logits'))
        for name, least in {'window': 1, 'lookahead': 0, 'frames_per_pass': 1}.items():
            if (value := getattr(self, name)) is not None and value < least:
                raise ConfigError(f'test_cfg.{name} must be at least {least}, not {value}.')
        if self.all_queries and (self.exclusive or self.score_threshold is not None):
            raise ConfigError(
                'test_cfg.all_queries goes with neither exclusive nor score_threshold.'
            )

    def windows(
        self, num_frames: int, key_frames: Sequence[int]
    ) -> Iterator[tuple[slice, list[int]]]:
        """Each window that has key frames of its own, with their positions in it."""
        wanted = set(key_frames)
        for frames, start in covering_windows(
            range(num_frames), self.window, self.fill_last_window
        ):
            if keys := [place for place in range(start, len(frames)) if frames[place] in wanted]:
                yield slice(frames[0], frames[-1] + 1), keys

    def judge(self, windows: Iterable[Choices]) -> Iterator[tuple[Choices, Tensor]]:
        """Yield each window with the mean scores (E, Q) that decide it, once they are known."""
        if self.lookahead is None:
            yield from ((window, window.scores.mean(dim=1)) for window in windows)
            return
        waiting: deque[Choices] = deque()
        total: Tensor | float = 0.0
        seen = done = 0
        for window in windows:
            waiting.append(window)
            total, seen = total + window.scores.sum(dim=1), seen + window.scores.shape[1]
            means = total / seen
            while waiting and seen - done - waiting[0].scores.shape[1] >= self.lookahead:
                done += waiting[0].scores.shape[1]
                yield waiting.popleft(), means
        while waiting:
            yield waiting.popleft(), means

    def select(self, choices: Choices, means: Tensor) -> tuple[Tensor, Tensor]:
        """The scores (E, K, n) and mask logits (E, K, n, h, w) to keep, rendering no others."""
        if self.all_queries:
            return choices.scores, choices.mask_logits()
        if self.score_threshold is None:
            queries = means.argmax(dim=1, keepdim=True)
            logits = choices.mask_logits(queries)
        else:
            most = int((means > self.score_threshold).sum(dim=1).max())
            means, queries = means.topk(max(most, 1), dim=1)
            rejected = (means <= self.score_threshold)[:, None, :, None, None]
            logits = choices.mask_logits(queries).masked_fill(rejected, -1e4)
        scores = choices.scores.take_along_dim(queries[:, None, :1], dim=2)
        return scores, logits.amax(dim=2, keepdim=True)

    def readings(self, group: Sequence[str], can_fuse: bool) -> list[Sequence[str]]:
        """The alternatives to try for a group; the sentences within one are read together."""
        if self.groups == 'fuse' and not can_fuse:
            raise ConfigError("test_cfg.groups='fuse' needs a model with an expression_fusion.")
        if self.groups == 'join':
            return [[' '.join(group)]]
        if self.groups == 'rank' or not can_fuse:
            return [[sentence] for sentence in group]
        return [group]
