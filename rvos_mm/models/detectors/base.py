"""The way from frames and sentences to losses or masks, which all detectors share."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import torch
import torch.nn.functional as F
from mmdet.models.detectors import BaseDetector
from mmengine.structures import InstanceData
from torch import Tensor

from rvos_mm.errors import DataError
from rvos_mm.models.task_modules.mask_rendering import render_rles
from rvos_mm.registry import MODELS, build_part
from rvos_mm.structures import (
    Candidates,
    RVOSDataSample,
    TextFeatures,
    Tracks,
    TrackTargets,
    VideoFeatures,
    covering_windows,
)

Config = dict[str, Any]


@dataclass(frozen=True)
class PredictOptions:
    """A detector's ``test_cfg``.

    Attributes:
        all_queries: Keep every query's masks, as mAP needs, instead of the best track's.
        window: Frames seen at once; None for the whole clip. Each window picks its own best query.
        frames_per_pass: How many (expression, key frame) pairs are decoded together. It bounds
            memory and does not change the results.
    """

    all_queries: bool = False
    window: int | None = None
    frames_per_pass: int = 32


class ReferringDetector(BaseDetector):
    """Encode the video, encode the texts, then fuse and decode once per expression.

    The first stage knows no text, so all expressions of a clip share it. A subclass gives the
    third, :meth:`decode`.
    """

    def __init__(
        self,
        backbone: Config,
        text_encoder: Config,
        criterion: Config,
        data_preprocessor: Config | None = None,
        test_cfg: Config | None = None,
    ) -> None:
        super().__init__(build_part(MODELS, data_preprocessor or {}, type='ClipDataPreprocessor'))
        self.backbone = build_part(MODELS, backbone)
        self.text_encoder = build_part(MODELS, text_encoder)
        self.criterion = build_part(MODELS, criterion)
        self.test_cfg = PredictOptions(**(test_cfg or {}))

    def extract_feat(self, batch_inputs: Tensor) -> tuple[Tensor, ...]:
        """Run the backbone on clips (B, T, 3, H, W); each map is (B, T, C, h, w)."""
        return tuple(level.transpose(1, 2) for level in self.backbone(batch_inputs.transpose(1, 2)))

    def encode_video(
        self,
        clips: Tensor,
        key_frames: Sequence[Sequence[int]],
        img_shapes: Sequence[Sequence[int]],
    ) -> VideoFeatures:
        """Encode ``clips`` (B, T, 3, H, W), given each one's key frames and unpadded size."""
        padding_mask = torch.ones_like(clips[:, 0, 0], dtype=torch.bool)
        for mask, (height, width) in zip(padding_mask, img_shapes, strict=True):
            mask[:height, :width] = False
        rows = torch.arange(len(clips), device=clips.device)[:, None]
        frames = torch.tensor(key_frames, device=clips.device)
        levels = tuple(level[rows, frames] for level in self.extract_feat(clips))
        return VideoFeatures(levels, padding_mask)

    @abstractmethod
    def decode(self, video: VideoFeatures, text: TextFeatures) -> Candidates:
        """Propose Q candidates for each of E expressions; row e of ``video`` is e's clip."""

    def forward_clip(
        self,
        frames: Tensor,
        texts: Sequence[str | Sequence[str]],
        key_frames: Sequence[int] | None = None,
    ) -> Tracks:
        """Run one clip on plain tensors.

        Args:
            frames: (T, 3, H, W), normalised. They are not padded.
            texts: E texts. One that is a group of strings is answered by the member with the
                highest-scoring track.
            key_frames: The K frames to return; all by default.

        Returns:
            ``score_logits`` (E, K, Q, 2) and ``mask_logits`` (E, K, Q, H/4, W/4).
        """
        if isinstance(texts, str) or not texts or any(len(text) == 0 for text in texts):
            raise DataError(f'Expected a list of expressions, none of them empty, got {texts!r}.')
        groups = [[text] if isinstance(text, str) else text for text in texts]
        sentences = [sentence for group in groups for sentence in group]
        key_frames = range(len(frames)) if key_frames is None else key_frames

        clip = frames[None].to(self.data_preprocessor.device)
        video = self.encode_video(clip, [list(key_frames)], [frames.shape[2:]])
        candidates = self.decode(video[[0] * len(sentences)], self.text_encoder(sentences))

        confidence = candidates.scores.mean(dim=1).amax(dim=1)
        bounds = pairwise(accumulate(map(len, groups), initial=0))
        best = torch.stack([start + confidence[start:end].argmax() for start, end in bounds])
        return Tracks(candidates.score_logits[-1, best], candidates.final_mask_logits()[best])

    def _forward(
        self, batch_inputs: Tensor, batch_data_samples: Sequence[RVOSDataSample]
    ) -> Candidates:
        """The candidates of all expressions of a batch, clip after clip."""
        video = self.encode_video(
            batch_inputs,
            [sample.key_frames for sample in batch_data_samples],
            [sample.img_shape for sample in batch_data_samples],
        )
        clips = [clip for clip, sample in enumerate(batch_data_samples) for _ in sample.expressions]
        texts = [each.text for sample in batch_data_samples for each in sample.expressions]
        return self.decode(video[clips], self.text_encoder(texts))

    def loss(
        self, batch_inputs: Tensor, batch_data_samples: Sequence[RVOSDataSample]
    ) -> dict[str, Tensor]:
        targets = [
            target for sample in batch_data_samples for target in _targets(sample, batch_inputs)
        ]
        return self.criterion(self._forward(batch_inputs, batch_data_samples), targets)

    def predict(
        self, batch_inputs: Tensor, batch_data_samples: Sequence[RVOSDataSample]
    ) -> Sequence[RVOSDataSample]:
        """Give each sample its ``pred_instances``."""
        for clip, sample in zip(batch_inputs, batch_data_samples, strict=True):
            text = self.text_encoder([expression.text for expression in sample.expressions])
            windows, done = [], 0
            for window in covering_windows(len(clip), self.test_cfg.window or len(clip)):
                keys = [
                    key - window.start for key in sample.key_frames if done <= key < window.stop
                ]
                done = window.stop
                if keys:
                    frames = clip[None, window.start : window.stop]
                    video = self.encode_video(frames, [keys], [sample.img_shape])
                    windows.append(self._predict_window(video, text, sample))
            sample.pred_instances = InstanceData(
                scores=torch.cat([window.scores for window in windows], dim=1),
                masks=[
                    [frame for window in windows for frame in window.masks[expression]]
                    for expression in range(len(sample.expressions))
                ],
            )
        return batch_data_samples

    def _predict_window(
        self, video: VideoFeatures, text: TextFeatures, sample: RVOSDataSample
    ) -> InstanceData:
        """The ``pred_instances`` of one window. Scores come first; they say what to render."""
        _, height, width = video.padding_mask.shape
        shapes = (height, width), sample.img_shape, sample.ori_shape
        step = max(1, self.test_cfg.frames_per_pass // video.levels[0].shape[1])
        scores, masks = [], []
        for start in range(0, len(text.words), step):
            some_text = text[start : start + step]
            candidates = self.decode(video[[0] * len(some_text.words)], some_text)
            kept_scores, queries = candidates.scores, None
            if not self.test_cfg.all_queries:
                queries = kept_scores.mean(dim=1).argmax(dim=1, keepdim=True)
                kept_scores = kept_scores.take_along_dim(queries[:, None], dim=2)
            scores.append(kept_scores.cpu())
            for track_logits in candidates.final_mask_logits(queries):
                masks.append([render_rles(logits, *shapes) for logits in track_logits])
        return InstanceData(scores=torch.cat(scores), masks=masks)


def _targets(sample: RVOSDataSample, batch_inputs: Tensor) -> list[TrackTargets]:
    """The targets of each expression of a sample, padded and placed like ``batch_inputs``."""
    objects, device = sample.gt_instances, batch_inputs.device
    if objects.masks.shape[2:] != tuple(sample.img_shape):
        raise DataError(
            f'Training needs masks of the size of the frames, {sample.img_shape}, but video '
            f'{sample.video_id} has {tuple(objects.masks.shape[2:])}. Check the pipeline.'
        )
    height, width = sample.img_shape
    padding = (0, batch_inputs.shape[-1] - width, 0, batch_inputs.shape[-2] - height)
    masks, visible = F.pad(objects.masks.to(device), padding), objects.visible.to(device)
    return [
        TrackTargets(
            masks,
            visible,
            referred=visible.new_tensor([id_ in expression.object_ids for id_ in objects.ids]),
        )
        for expression in sample.expressions
    ]
