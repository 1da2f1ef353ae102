"""Running the network on one window, and keeping its answer small until a query is chosen."""

from collections.abc import Callable, Sequence
from itertools import product

import torch
from torch import Tensor

from rvos_mm.structures import Candidates, TextFeatures, VideoFeatures

from .network import Network

CPU_PAIRS, GPU_PAIRS = 8, 64


class Proposal:
    """The Q candidate tracks of one reading on the K key frames of a window."""

    def __init__(self) -> None:
        self._scores: list[Tensor] = []
        self._masks: list[Callable[[Tensor], Tensor]] = []

    def extend(self, network: Network, candidates: Candidates) -> None:
        """Add the next frames. Keep their masks or their features, whichever are fewer."""
        self._scores.append(network.scores(candidates)[0])
        if candidates.kernels.shape[-2] <= candidates.mask_features.shape[-3]:
            masks = network.draw_masks(candidates)[0, 0]
            self._masks.append(lambda queries: masks[:, queries])
        else:
            self._masks.append(
                lambda queries: network.draw_masks(candidates.of_queries(queries[None]))[0, 0]
            )

    @property
    def scores(self) -> Tensor:
        """(K, Q) probabilities."""
        return torch.cat(self._scores)

    def mask_logits(self, queries: Tensor) -> Tensor:
        """(K, n, h, w) of the ``queries`` (n,)."""
        return torch.cat([masks_of(queries) for masks_of in self._masks])


def propose(
    network: Network, video: VideoFeatures, text: TextFeatures, pairs_per_pass: int | None
) -> Sequence[Proposal]:
    """Decode one encoded window for each of the readings ``text``, a few pairs at a time."""
    finest = video.levels[0]
    pairs, num_frames = (
        pairs_per_pass or (CPU_PAIRS if finest.is_cpu else GPU_PAIRS),
        finest.shape[1],
    )
    frames_at_once = min(pairs, num_frames) if network.DECODES_FRAMES_ALONE else num_frames
    texts_at_once = max(1, pairs // frames_at_once)
    proposals = [Proposal() for _ in range(len(text))]

    def run_pass(texts: slice, frames: slice) -> None:
        rows = [0] * len(proposals[texts])
        candidates = network.decode(video.of_frames(frames)[rows], text[texts]).last_layer()
        for row, proposal in enumerate(proposals[texts]):
            proposal.extend(network, candidates.of_expression(row))

    passes = product(_slices(len(text), texts_at_once), _slices(num_frames, frames_at_once))
    for texts, frames in passes:
        run_pass(texts, frames)
    return proposals


def _slices(length: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, length, step)]
