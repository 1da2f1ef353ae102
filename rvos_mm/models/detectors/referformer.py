"""ReferFormer: Wu et al., "Language as Queries for Referring Video Object Segmentation",
CVPR 2022.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from torch import Tensor

from rvos_mm.registry import MODELS, build_part
from rvos_mm.structures import Candidates, TextFeatures, VideoFeatures

from .base import Config, ReferringDetector
from .misfits import required


@MODELS.register_module()
class ReferFormer(ReferringDetector):
    """The sentence gates the pixels and starts the queries; each query gives a box and a mask.

    Args:
        neck: Projects all backbone maps but the finest, and adds a coarser one.
        early_fusion: Applied to each of the neck's maps.
        class_head, kernel_head: Read each query.
        mask_decoder: Makes the features that the kernels apply to.
        **kwargs: See :class:`ReferringDetector`.
    """

    HOT_MODULES = (
        *ReferringDetector.HOT_MODULES,
        *('neck', 'early_fusion', 'transformer', 'class_head', 'kernel_head', 'mask_decoder'),
    )

    def __init__(
        self,
        neck: Config,
        early_fusion: Config,
        transformer: Config,
        class_head: Config,
        kernel_head: Config,
        mask_decoder: Config,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.neck = build_part(MODELS, neck)
        self.early_fusion = build_part(MODELS, early_fusion)
        self.transformer = build_part(MODELS, transformer)
        self.class_head = build_part(
            MODELS, class_head, num_layers=required(self, 'transformer', 'num_decoder_layers')
        )
        self.kernel_head = build_part(MODELS, kernel_head)
        required(self, 'kernel_head', 'convolve')
        self.mask_decoder = build_part(MODELS, mask_decoder)
        # Boxes reach the masks detached, so without a box loss their heads get no gradient.
        self.transformer.box_heads.requires_grad_(required(self, 'criterion', 'supervises_boxes'))

    def encode_video(
        self,
        clips: Tensor,
        key_frames: Sequence[Sequence[int]],
        img_shapes: Sequence[Sequence[int]],
    ) -> VideoFeatures:
        video = super().encode_video(clips, key_frames, img_shapes)
        finest, *coarser = video.levels
        projected = self.neck([level.flatten(0, 1) for level in coarser])
        levels = finest, *(level.unflatten(0, finest.shape[:2]) for level in projected)
        return replace(video, levels=levels)

    def decode(self, video: VideoFeatures, text: TextFeatures) -> Candidates:
        finest, *projected = video.levels
        fused = [self.early_fusion(level, text) for level in projected]
        memory, queries, boxes = self.transformer(fused, video.padding_mask, text.sentences)
        mask_features = self.mask_decoder([finest, *memory], video.padding_mask, text)
        return Candidates(
            score_logits=self.class_head(queries),
            kernels=self.kernel_head(queries),
            mask_features=mask_features.unflatten(0, finest.shape[:2]),
            queries=queries,
            boxes=boxes,
            image_sizes=video.image_sizes,
        )

    def scores(self, candidates: Candidates) -> Tensor:
        """(E, K, Q) the probability of the class that is likeliest over each query's track."""
        scores = candidates.score_logits[-1].float().sigmoid()
        best_class = scores.mean(dim=1, keepdim=True).argmax(dim=-1, keepdim=True)
        return scores.take_along_dim(best_class, dim=-1)[..., 0]

    def draw_masks(self, candidates: Candidates) -> Tensor:
        """(L, E, K, Q, h, w) mask logits: each query's small network, run round its box."""
        assert candidates.boxes is not None and candidates.image_sizes is not None
        centres = candidates.boxes[..., :2].detach() * candidates.image_sizes[:, None, None]
        return self.kernel_head.convolve(candidates.kernels, candidates.mask_features, centres)
