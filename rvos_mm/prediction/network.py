"""What prediction needs of a detector."""

from collections.abc import Sequence
from typing import ClassVar, Protocol

from torch import Tensor

from rvos_mm.structures import Candidates, TextFeatures, VideoFeatures


class Network(Protocol):
    """:class:`ReferringDetector` describes each member."""

    DECODES_FRAMES_ALONE: ClassVar[bool]
    expression_fusion: object

    def encode_video(
        self,
        clips: Tensor,
        key_frames: Sequence[Sequence[int]],
        img_shapes: Sequence[Sequence[int]],
    ) -> VideoFeatures: ...

    def encode_text(self, groups: Sequence[Sequence[str]], as_written: bool) -> TextFeatures: ...

    def decode(self, video: VideoFeatures, text: TextFeatures) -> Candidates: ...

    def scores(self, candidates: Candidates) -> Tensor: ...

    def draw_masks(self, candidates: Candidates) -> Tensor: ...
