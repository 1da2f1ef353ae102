"""The one way from frames to masks, which testing and the inferencer share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from mmengine.structures import InstanceData
from torch import Tensor

from rvos_mm.masks.tracks import RLE
from rvos_mm.precision import computing_in
from rvos_mm.structures import Expression, RVOSDataSample, covering_windows, expression_groups

from .network import Network
from .options import PredictOptions
from .post_processing import PostProcessing
from .proposals import propose
from .query_choice import Window, choose_queries, with_mean_scores
from .readings import Readings
from .rendering import group_numbers, render_window


class VideoPredictor:
    """Runs a detector window by window, chooses its queries, and post-processes their tracks.

    Only run-length encoded masks pile up, so memory follows the window and not the video.
    """

    def __init__(self, options: PredictOptions) -> None:
        self.options = options
        self.postprocessing = PostProcessing(options.postprocessors, options.exclusive)

    def __call__(
        self,
        network: Network,
        frames: Iterable[Tensor],
        sample: RVOSDataSample,
        device: torch.device,
        progress: AbstractContextManager[Any] | None = None,
    ) -> RVOSDataSample:
        """Give ``sample`` its ``pred_instances`` and the ``caveats`` of its scores.

        Args:
            frames: Normalised (3, H, W), which are read as they are needed.
            progress: A bar to show while the network runs. The post-processors then show theirs.
        """
        self.postprocessing.to(device)  # first, so that a failed download wastes no work
        with computing_in(self.options.precision, device.type):
            with progress or nullcontext():
                sample.pred_instances = self._track(network, frames, sample)
            self.postprocessing.apply(sample, progress is not None)
        caveats = [*sample.get('caveats', []), *self.caveats(network, sample.expressions)]
        sample.set_metainfo(dict(caveats=list(dict.fromkeys(caveats))))
        return sample

    def caveats(self, network: Network, expressions: Sequence[Expression]) -> list[str]:
        """What makes the scores of these expressions unlike the published protocol's."""
        applies = {
            'multi-expression': any(len(group) > 1 for group in expression_groups(expressions)),
            'fusion untrained': getattr(network.expression_fusion, 'untrained', False),
        }
        return [caveat for caveat in applies if applies[caveat]] + self.postprocessing.caveats

    def _track(
        self, network: Network, frames: Iterable[Tensor], sample: RVOSDataSample
    ) -> InstanceData:
        options, groups = self.options, expression_groups(sample.expressions)
        texts = [[sample.expressions[index].text for index in group] for group in groups]
        readings = Readings.of(texts, network, options)
        rows = group_numbers(sample.expressions)
        scores: list[Tensor] = []
        masks: list[list[list[RLE]]] = [[] for _ in rows]

        windows = self._windows(network, frames, readings, sample)
        for window, means in with_mean_scores(windows, options.lookahead):
            best = readings.most_confident(means).tolist()
            chosen = [choose_queries(window[row], means[row], options) for row in best]
            window_scores, logits = map(torch.stack, zip(*chosen, strict=True))
            scores.append(window_scores[rows].cpu())
            rendered = render_window(logits, sample, options.resize, options.exclusive)
            for track, rles in zip(masks, rendered, strict=True):
                track += rles
        return InstanceData(scores=torch.cat(scores, dim=1), masks=masks, notes=[{} for _ in rows])

    def _windows(
        self, network: Network, frames: Iterable[Tensor], readings: Readings, sample: RVOSDataSample
    ) -> Iterator[Window]:
        """Run each window that has key frames of its own. The backbone serves all readings."""
        options, wanted = self.options, set(sample.key_frames)
        for window, borrowed in covering_windows(
            enumerate(frames), options.window, options.shortest_window
        ):
            places, pixels = zip(*window, strict=True)
            if keys := [key for key in range(borrowed, len(places)) if places[key] in wanted]:
                video = network.encode_video(torch.stack(pixels)[None], [keys], [sample.img_shape])
                proposals = propose(network, video, readings.text, options.frames_per_pass)
                del video  # or two windows' features would be held at once
                yield proposals
