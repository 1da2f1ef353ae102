"""Running the steps that ``test_cfg.postprocess`` names on a video's finished tracks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import torch

from rvos_mm.errors import ConfigError
from rvos_mm.masks.tracks import RLE, MaskTrack, Segmentation, best_candidate, encode_masks
from rvos_mm.registry import TASK_UTILS, build_part
from rvos_mm.structures import RVOSDataSample

from .rendering import rival_sets


class PostProcessing:
    """Gives each step all objects of a video, and puts what the last one returns in their place.

    A step is registered in ``TASK_UTILS``, and is called as ``step(objects, frames, progress)``
    with a list of :class:`Segmentation` and their original frames. It returns as many objects. Its
    ``caveat``, or else its name, marks the scores. If it has ``to``, that gets the model's device.

    Args:
        exclusive: See :class:`PredictOptions`. It still holds after the steps.
    """

    def __init__(self, steps: Sequence[Mapping[str, Any]], exclusive: bool) -> None:
        self.steps = [build_part(TASK_UTILS, step) for step in steps]
        self.exclusive = exclusive

    @property
    def caveats(self) -> list[str]:
        return [getattr(step, 'caveat', type(step).__name__) for step in self.steps]

    def to(self, device: torch.device) -> None:
        for step in self.steps:
            if hasattr(step, 'to'):
                step.to(device)

    def apply(self, sample: RVOSDataSample, progress: bool) -> None:
        """Change each expression's best track in ``sample.pred_instances``."""
        if not self.steps:
            return
        sets = rival_sets(sample.expressions, self.exclusive)
        groups = [members for rivals in sets for members in rivals.values()]
        objects = before = [best_segmentation(sample, members) for members in groups]

        assert sample.video.frames is not None
        frames = sample.video.frames.select(sample.video.key_frames)
        for step in self.steps:
            objects = step(objects, frames, progress)
            _check_result(step, objects, before)

        if self.exclusive:
            pairs = zip(objects, before, strict=True)
            objects = [each for rivals in sets for each in _apart(list(islice(pairs, len(rivals))))]
        for members, result in zip(groups, objects, strict=True):
            for index in members:
                _put_back(sample, index, result)


def best_segmentation(sample: RVOSDataSample, members: Sequence[int]) -> Segmentation:
    """The best track of the expressions at the positions ``members``, which are one group."""
    found, texts = sample.pred_instances, [sample.expressions[index].text for index in members]
    scores = found.scores[members[0]].numpy()
    best, masks = best_candidate(scores), sample.predicted_masks(members[0])
    text = texts if texts[1:] else texts[0]
    return Segmentation(text, masks, scores[:, best].copy(), found.notes[members[0]])


def _put_back(sample: RVOSDataSample, index: int, result: Segmentation) -> None:
    """Replace an expression's best track, which stays the best however low its new scores are."""
    found = sample.pred_instances
    scores, best = found.scores[index], best_candidate(found.scores[index])
    scores[:, best] = torch.tensor(result.frame_scores)
    found.notes[index] = result.notes
    for candidates, rle in zip(found.masks[index], result.masks.rles, strict=True):
        candidates[best] = rle
    if best_candidate(scores) != best:
        scores.clamp_(max=scores[:, [best]])
        scores[:, [0, best]] = scores[:, [best, 0]]  # of equals, the first wins
        for candidates in found.masks[index]:
            candidates[0], candidates[best] = candidates[best], candidates[0]


def _check_result(step: object, objects: Any, given: Sequence[Segmentation]) -> None:
    def shapes(each: Any) -> list[Any] | None:
        is_right = isinstance(each, Segmentation) and isinstance(each.masks, MaskTrack)
        return [each.masks.shape, np.shape(each.frame_scores)] if is_right else None

    if not isinstance(objects, Sequence) or list(map(shapes, objects)) != list(map(shapes, given)):
        raise ConfigError(
            f'The post-processor {type(step).__name__} must return a Segmentation for each of its '
            f'{len(given)} objects, with a MaskTrack of the shape {given[0].masks.shape}.'
        )


def _apart(rivals: Sequence[tuple[Segmentation, Segmentation]]) -> list[Segmentation]:
    """Of pairs of an object after and before the steps, the former without overlaps.

    A pixel that several objects claim goes to the one that had it before, or else to the first.
    """
    if len(rivals) == 1:
        return [rivals[0][0]]
    frames: list[list[RLE]] = []
    for index in range(len(rivals[0][0].masks)):
        now, then = (np.stack([pair[side].masks[index] for pair in rivals]) for side in (0, 1))
        winner = (now.astype(np.uint8) + (now & then)).argmax(axis=0)
        frames.append(encode_masks(mask & (winner == number) for number, mask in enumerate(now)))
    tracks = zip(rivals, zip(*frames, strict=True), strict=True)
    return [replace(now, masks=MaskTrack(list(rles))) for (now, _), rles in tracks]
