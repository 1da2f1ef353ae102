"""Which of a window's candidate tracks make an expression's answer."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import torch
from torch import Tensor

from .options import PredictOptions
from .proposals import Proposal

Window = Sequence[Proposal]  # one for each reading

ABSENT = -1e4  # the logit of an empty mask


def with_mean_scores(
    windows: Iterable[Window], lookahead: int | None
) -> Iterator[tuple[Window, Tensor]]:
    """Yield each window with the mean scores (E, Q) that decide it, as soon as they are known.

    They are the window's own or, with a ``lookahead``, those of the video up to that many frames
    after the window.
    """
    waiting: deque[tuple[Window, int]] = deque()  # with the number of frames up to its end
    total, seen = torch.zeros(()), 0
    for window in windows:
        scores = torch.stack([proposal.scores for proposal in window])
        if lookahead is None:
            yield window, scores.mean(dim=1)
            continue
        total, seen = total + scores.sum(dim=1), seen + scores.shape[1]
        waiting.append((window, seen))
        while waiting and seen - waiting[0][1] >= lookahead:
            yield waiting.popleft()[0], total / seen
    while waiting:
        yield waiting.popleft()[0], total / seen


def choose_queries(
    proposal: Proposal, mean_scores: Tensor, options: PredictOptions
) -> tuple[Tensor, Tensor]:
    """The scores (K, n) and mask logits (K, n, h, w) to keep, by the ``mean_scores`` (Q,)."""
    if options.all_queries:
        every = torch.arange(len(mean_scores), device=mean_scores.device)
        return proposal.scores, proposal.mask_logits(every)
    best = mean_scores.argmax(keepdim=True)
    if options.score_threshold is None:
        logits = proposal.mask_logits(best)
    elif len(above := (mean_scores > options.score_threshold).nonzero()[:, 0]):
        logits = proposal.mask_logits(above).amax(dim=1, keepdim=True)
    else:
        logits = proposal.mask_logits(best).fill_(ABSENT)
    return proposal.scores[:, best], logits
