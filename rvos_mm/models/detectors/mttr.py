"""MTTR: Botach et al., "End-to-End Referring Video Object Segmentation with Multimodal
Transformers", CVPR 2022.
"""

from typing import Any

from rvos_mm.registry import MODELS, build_part
from rvos_mm.structures import Candidates, TextFeatures, VideoFeatures

from .base import Config, ReferringDetector
from .misfits import required


@MODELS.register_module()
class MTTR(ReferringDetector):
    """Queries read a frame and a sentence together; each gives a score and a mask kernel.

    Args:
        transformer: Fuses the coarsest backbone map with the text.
        kernel_head, reference_head: Read each query.
        mask_decoder: Makes the features that the kernels apply to. If its constructor has
            ``num_queries`` or ``kernel_dims``, they come from the transformer and the kernel head.
        **kwargs: See :class:`ReferringDetector`.
    """

    HOT_MODULES = (*ReferringDetector.HOT_MODULES, 'transformer', 'mask_decoder')
    DECODES_FRAMES_ALONE = True

    def __init__(
        self,
        transformer: Config,
        kernel_head: Config,
        reference_head: Config,
        mask_decoder: Config,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.transformer = build_part(MODELS, transformer)
        self.kernel_head = build_part(MODELS, kernel_head)
        self.reference_head = build_part(MODELS, reference_head)
        self.mask_decoder = build_part(
            MODELS,
            mask_decoder,
            num_queries=required(self, 'transformer', 'num_queries'),
            kernel_dims=required(self, 'kernel_head', 'kernel_dims'),
        )

    def decode(self, video: VideoFeatures, text: TextFeatures) -> Candidates:
        coarsest, *skips = reversed(video.levels)
        memory, queries = self.transformer(coarsest, video.padding_mask, text)
        kernels = self.kernel_head(queries)
        mask_features = self.mask_decoder(
            memory.flatten(0, 1), [skip.flatten(0, 1) for skip in skips], kernels.flatten(1, 2)
        )
        return Candidates(
            self.reference_head(queries), kernels, mask_features.unflatten(0, memory.shape[:2])
        )
