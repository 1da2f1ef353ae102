"""What the networks of all our detectors share, and their way to the loss."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import torch
from mmdet.models.detectors import BaseDetector
from torch import Tensor

from rvos_mm.checkpoints import strict_pretrained
from rvos_mm.errors import ConfigError, DataError
from rvos_mm.prediction import PredictOptions, Readings, VideoPredictor
from rvos_mm.registry import MODELS, build_part
from rvos_mm.structures import (
    BatchCounts,
    Candidates,
    RVOSDataSample,
    TextFeatures,
    Tracks,
    TrackTargets,
    VideoFeatures,
    expression_groups,
    referred_objects,
)

from .misfits import names_misfits

Config = dict[str, Any]
Group = Sequence[str]

# One function serves every Swin block, with a graph for each width and way of cutting windows.
# Beyond its own limit of 8, torch would stop compiling.
GRAPHS_PER_FUNCTION = 64
# Sizes are dynamic because the recipes draw them at random. Inductor's change of memory layouts
# fails with such sizes, and it turns that off by itself only on a GPU.
COMPILE_DEFAULTS = dict(dynamic=True, options=dict(layout_optimization=False))


class ReferringDetector(BaseDetector):
    """Encode the video, encode the texts, then fuse and decode once per expression.

    The first stage knows no text, so all expressions of a clip share it. A subclass gives the
    third, :meth:`decode`. If its scores are not a softmax, or its kernels are not 1x1
    convolutions, it also gives :meth:`scores` or :meth:`draw_masks`.

    Args:
        expression_fusion: Reads a group of expressions of one object as one. Without it, the
            members of a group are read one by one.
        test_cfg: The :class:`PredictOptions` of the ``predictor``, which runs whole videos.

    Attributes:
        HOT_MODULES: The parts that take the time, to which a config's ``compile`` applies.
        DECODES_FRAMES_ALONE: Whether :meth:`decode` may be given a clip's frames a few at a time.
    """

    HOT_MODULES: ClassVar[tuple[str, ...]] = ('backbone', 'text_encoder', 'criterion')
    DECODES_FRAMES_ALONE: ClassVar[bool] = False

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
        preprocessor = {'type': 'ClipDataPreprocessor', **(data_preprocessor or {})}
        super().__init__(build_part(MODELS, preprocessor), init_cfg)
        self.backbone = build_part(MODELS, backbone)
        self.text_encoder = build_part(MODELS, text_encoder)
        self.expression_fusion = (
            build_part(MODELS, expression_fusion) if expression_fusion else None
        )
        self.criterion = build_part(MODELS, criterion)
        self.predictor = VideoPredictor(PredictOptions.of(test_cfg))

    @property
    def test_cfg(self) -> PredictOptions:
        return self.predictor.options

    def init_weights(self) -> None:
        with strict_pretrained(self):
            super().init_weights()

    def compile_hot_modules(self, options: Config | bool | None) -> None:
        """Apply a config's ``compile``: True, or the arguments of ``torch.compile``.

        A part with repeated blocks compiles those, so that one graph serves them all.
        """
        if not options:
            return
        settings = torch.compiler.config
        settings.recompile_limit = max(settings.recompile_limit, GRAPHS_PER_FUNCTION)
        arguments = options if isinstance(options, dict) else COMPILE_DEFAULTS
        for name in self.HOT_MODULES:
            self.get_submodule(name).compile(**arguments)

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
        levels = self.extract_feat(clips)
        if any(list(keys) != list(range(clips.shape[1])) for keys in key_frames):
            rows = torch.arange(len(clips), device=clips.device)[:, None]
            frames = torch.tensor(key_frames, device=clips.device)
            levels = tuple(level[rows, frames] for level in levels)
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

    def scores(self, candidates: Candidates) -> Tensor:
        """(E, K, Q) the last layer's probability that a query's object is referred and visible."""
        return candidates.score_logits[-1].float().softmax(dim=-1)[..., 0]

    def draw_masks(self, candidates: Candidates) -> Tensor:
        """(L, E, K, Q, h, w) mask logits: each kernel's product with the mask features."""
        return torch.einsum('lekqd,ekdhw->lekqhw', candidates.kernels, candidates.mask_features)

    def decode_clip(
        self, frames: Tensor, text: TextFeatures, key_frames: Sequence[int] | None = None
    ) -> Candidates:
        """The last layer's candidates for encoded expressions in ``frames`` (T, 3, H, W)."""
        keys = range(len(frames)) if key_frames is None else key_frames
        video = self.encode_video(frames[None], [list(keys)], [frames.shape[2:]])
        return self.decode(video[[0] * len(text)], text).last_layer()

    @names_misfits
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
        groups = [[text] if isinstance(text, str) else text for text in texts]
        readings = Readings.of(groups, self, self.test_cfg)
        frames = frames.to(self.data_preprocessor.device)
        candidates = self.decode_clip(frames, readings.text, key_frames)
        best = readings.most_confident(self.scores(candidates).mean(dim=1))
        return Tracks(candidates.score_logits[0, best], self.draw_masks(candidates)[0, best])

    @names_misfits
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
            for group in self._read_together(sample):
                clips.append(clip)
                groups.append([sample.expressions[index].text for index in group])
        return self.decode(video[clips], self.encode_text(groups))

    @names_misfits
    def loss(
        self, batch_inputs: Tensor, batch_data_samples: Sequence[RVOSDataSample]
    ) -> dict[str, Tensor]:
        targets = []
        for sample in batch_data_samples:
            leaders = [group[0] for group in self._read_together(sample)]
            targets += TrackTargets.of_sample(sample, leaders, like=batch_inputs)
        # A loop that accumulates gradients counts the whole step, not only this batch.
        counts = batch_data_samples[0].get('batch_counts')
        counts = counts or self.count_targets(batch_data_samples).over_processes()
        candidates = self._forward(batch_inputs, batch_data_samples)
        return self.criterion(candidates, self.draw_masks, targets, counts)

    def count_targets(self, samples: Sequence[RVOSDataSample]) -> BatchCounts:
        """What the losses of these samples are divided by."""
        masks = [
            self.criterion.count_masks(
                sample.gt_instances.visible, referred_objects(sample, leader)
            )
            for sample in samples
            for leader, *_ in self._read_together(sample)
        ]
        return BatchCounts(sum(masks), len(masks))

    def _read_together(self, sample: RVOSDataSample) -> list[list[int]]:
        """The positions of the expressions that make each of a clip's texts in training."""
        if self.expression_fusion is None:
            return [[index] for index in range(len(sample.expressions))]
        return expression_groups(sample.expressions)

    @names_misfits
    def predict(
        self,
        batch_inputs: Iterable[Iterable[Tensor]],
        batch_data_samples: Sequence[RVOSDataSample],
    ) -> list[RVOSDataSample]:
        """Hand each clip, or stream, of normalised frames (3, H, W) to the ``predictor``."""
        device = self.data_preprocessor.device
        return [
            self.predictor(self, frames, sample, device)
            for frames, sample in zip(batch_inputs, batch_data_samples, strict=True)
        ]
