"""The way from frames and sentences to losses or masks, which all detectors share."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

import torch
from mmdet.models.detectors import BaseDetector
from mmengine.dist import all_reduce, get_world_size
from mmengine.structures import InstanceData
from torch import Tensor

from rvos_mm.errors import ConfigError, DataError
from rvos_mm.models.task_modules.mask_rendering import render_window
from rvos_mm.registry import MODELS, build_part
from rvos_mm.structures import (
    BatchCounts,
    Candidates,
    Choices,
    Expression,
    RVOSDataSample,
    TextFeatures,
    Tracks,
    TrackTargets,
    VideoFeatures,
    expression_groups,
    referred_objects,
)

from .predict_options import PredictOptions

Config = dict[str, Any]
Group = Sequence[str]


class ReferringDetector(BaseDetector):
    """Encode the video, encode the texts, then fuse and decode once per expression.

    The first stage knows no text, so all expressions of a clip share it. A subclass gives the
    third, :meth:`decode`.

    Args:
        expression_fusion: Reads a group of expressions of one object as one. Without it, the
            members of a group are read one by one.
        test_cfg: See :class:`PredictOptions`.
    """

    def __init__(
        self,
        backbone: Config,
        text_encoder: Config,
        criterion: Config,
        expression_fusion: Config | None = None,
        data_preprocessor: Config | None = None,
        test_cfg: Config | None = None,
        init_cfg: Config | None = None,
    ) -> None:
        preprocessor = build_part(MODELS, data_preprocessor or {}, type='ClipDataPreprocessor')
        super().__init__(preprocessor, init_cfg)
        self.backbone = build_part(MODELS, backbone)
        self.text_encoder = build_part(MODELS, text_encoder)
        self.expression_fusion = (
            build_part(MODELS, expression_fusion) if expression_fusion else None
        )
        self.criterion = build_part(MODELS, criterion)
        self.test_cfg = PredictOptions(**(test_cfg or {}))

    def compile_hot_modules(self, options: Config | bool | None) -> None:
        """Apply a config's ``compile`` to the parts that take the time, not the Python between."""
        for name in ('backbone', 'transformer', 'mask_decoder') if options else ():
            self.get_submodule(name).compile(**(options if isinstance(options, dict) else {}))

    def extract_feat(self, batch_inputs: Tensor) -> tuple[Tensor, ...]:
        """Run the backbone on clips (B, T, 3, H, W); each map is (B, T, C, h, w)."""
        maps = self.backbone(batch_inputs.transpose(1, 2))
        if any(each.dim() != 5 or each.shape[2] != batch_inputs.shape[1] for each in maps):
            raise ConfigError(
                'The backbone must give several maps (B, C, T, h, w) and keep every frame, but '
                f'gave {[tuple(each.shape) for each in maps]} for T = {batch_inputs.shape[1]}.'
            )
        return tuple(each.transpose(1, 2) for each in maps)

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

    def encode_text(self, groups: Sequence[Group], as_written: bool = False) -> TextFeatures:
        """Encode each group of sentences as one expression. Only fusion can take more than one."""
        text = self.text_encoder([sentence for group in groups for sentence in group], as_written)
        if self.expression_fusion is None:
            return text
        return self.expression_fusion(text, [len(group) for group in groups])

    @abstractmethod
    def decode(self, video: VideoFeatures, text: TextFeatures) -> Candidates:
        """Propose Q candidates for each of E expressions; row e of ``video`` is e's clip."""

    def forward_clip(
        self,
        frames: Tensor,
        texts: Sequence[str | Group],
        key_frames: Sequence[int] | None = None,
    ) -> Tracks:
        """Run one clip on plain tensors.

        Args:
            frames: (T, 3, H, W), normalised. They are not padded.
            texts: E texts. A group of strings is read as ``test_cfg.groups`` says.
            key_frames: The K frames to return; all by default.

        Returns:
            ``score_logits`` (E, K, Q, classes) and ``mask_logits`` (E, K, Q, H/4, W/4).
        """
        if isinstance(texts, str) or not texts or any(len(text) == 0 for text in texts):
            raise DataError(f'Expected a list of expressions, none of them empty, got {texts!r}.')
        text, counts = self._read([[each] if isinstance(each, str) else each for each in texts])
        candidates = self.decode_clip(frames.to(self.data_preprocessor.device), text, key_frames)
        best = _most_confident(candidates.scores.mean(dim=1), counts)
        return Tracks(candidates.score_logits[-1, best], candidates.final_mask_logits()[best])

    def decode_clip(
        self, frames: Tensor, text: TextFeatures, key_frames: Sequence[int] | None = None
    ) -> Candidates:
        """The candidates of encoded expressions in unpadded ``frames`` (T, 3, H, W)."""
        keys = range(len(frames)) if key_frames is None else key_frames
        video = self.encode_video(frames[None], [list(keys)], [frames.shape[2:]])
        return self.decode(video[[0] * len(text)], text)

    def _read(self, groups: Sequence[Group]) -> tuple[TextFeatures, list[int]]:
        """Encode the readings of each group that compete for it; also return their numbers."""
        readings = [self.test_cfg.readings(each, bool(self.expression_fusion)) for each in groups]
        flat = [reading for alternatives in readings for reading in alternatives]
        return self.encode_text(flat, self.test_cfg.text_as_written), list(map(len, readings))

    def _groups(self, sample: RVOSDataSample) -> list[list[int]]:
        """The expressions that training reads together."""
        if self.expression_fusion is None:
            return [[index] for index in range(len(sample.expressions))]
        return expression_groups(sample.expressions)

    def _forward(
        self, batch_inputs: Tensor, batch_data_samples: Sequence[RVOSDataSample]
    ) -> Candidates:
        """The candidates of all expressions of a batch, clip after clip."""
        video = self.encode_video(
            batch_inputs,
            [sample.key_frames for sample in batch_data_samples],
            [sample.img_shape for sample in batch_data_samples],
        )
        clips, groups = [], []
        for clip, sample in enumerate(batch_data_samples):
            for group in self._groups(sample):
                clips.append(clip)
                groups.append([sample.expressions[index].text for index in group])
        return self.decode(video[clips], self.encode_text(groups))

    def loss(
        self, batch_inputs: Tensor, batch_data_samples: Sequence[RVOSDataSample]
    ) -> dict[str, Tensor]:
        targets = []
        for sample in batch_data_samples:
            leaders = [group[0] for group in self._groups(sample)]
            targets += TrackTargets.of_sample(sample, leaders, like=batch_inputs)
        counts = batch_data_samples[0].get('batch_counts') or self.count_targets(batch_data_samples)
        return self.criterion(self._forward(batch_inputs, batch_data_samples), targets, counts)

    def count_targets(self, samples: Sequence[RVOSDataSample]) -> BatchCounts:
        """Count a step's masks and expressions. All processes must call it, each with its share."""
        masks = [
            self.criterion.count_masks(
                sample.gt_instances.visible, referred_objects(sample, leader)
            )
            for sample in samples
            for leader, *_ in self._groups(sample)
        ]
        all_reduce(totals := torch.tensor([sum(masks), len(masks)]))
        return BatchCounts(*(max(total, 1) / get_world_size() for total in totals.tolist()))

    def predict(
        self, batch_inputs: Tensor, batch_data_samples: Sequence[RVOSDataSample]
    ) -> Sequence[RVOSDataSample]:
        """Give each sample its ``pred_instances``, and the ``caveats`` of its scores."""
        for clip, sample in zip(batch_inputs, batch_data_samples, strict=True):
            windows = self.test_cfg.windows(len(clip), sample.key_frames)
            sample.pred_instances = self.track(((clip[at], keys) for at, keys in windows), sample)
            caveats = [*sample.get('caveats', []), *self.caveats(sample.expressions)]
            sample.set_metainfo(dict(caveats=list(dict.fromkeys(caveats))))
        return batch_data_samples

    def track(
        self, windows: Iterable[tuple[Tensor, list[int]]], sample: RVOSDataSample
    ) -> InstanceData:
        """The ``pred_instances`` of a video of any length. Only compact masks pile up.

        Args:
            windows: Normalised frames (T, 3, H, W) and the key frames among them, read as needed.
            sample: Gives the expressions and the sizes.
        """
        groups = expression_groups(sample.expressions)
        text, counts = self._read([[sample.expressions[i].text for i in each] for each in groups])
        group_of = {index: number for number, group in enumerate(groups) for index in group}
        rows = [group_of[index] for index in sorted(group_of)]
        options, scores = self.test_cfg, []
        masks: list[list[Any]] = [[] for _ in rows]
        for choices, means in options.judge(self._choices(windows, text, sample)):
            best = _most_confident(means, counts)
            kept, logits = options.select(Choices(*(x[best] for x in choices)), means[best])
            scores.append(kept[rows].cpu())
            rendered = render_window(logits, rows, sample, options.resize, options.exclusive)
            for track, frames in zip(masks, rendered, strict=True):
                track += frames
        return InstanceData(scores=torch.cat(scores, dim=1), masks=masks)

    def _choices(
        self,
        windows: Iterable[tuple[Tensor, list[int]]],
        text: TextFeatures,
        sample: RVOSDataSample,
    ) -> Iterator[Choices]:
        """Encode each window once, and decode it for a few expressions at a time."""
        for frames, keys in windows:
            video = self.encode_video(frames[None], [keys], [sample.img_shape])
            pairs = self.test_cfg.frames_per_pass or (8 if frames.is_cpu else 64)
            step = max(1, pairs // len(keys))
            parts = (text[start : start + step] for start in range(0, len(text), step))
            found = [self.decode(video[[0] * len(part)], part).choices() for part in parts]
            yield Choices(*map(torch.cat, zip(*found, strict=True)))

    def caveats(self, expressions: Sequence[Expression]) -> list[str]:
        """What makes this model's scores on a clip unlike the published protocol's."""
        applies = {
            'multi-expression': any(len(group) > 1 for group in expression_groups(expressions)),
            'fusion untrained': getattr(self.expression_fusion, 'untrained', False),
        }
        return [caveat for caveat in applies if applies[caveat]]


def _most_confident(means: Tensor, counts: Sequence[int]) -> Tensor:
    """In each run of ``counts`` rows of the mean scores (E, Q), the row with the best track."""
    confidence = means.amax(dim=1)
    bounds = pairwise(accumulate(counts, initial=0))
    return torch.stack([start + confidence[start:end].argmax() for start, end in bounds])
