"""The one data contract: what every dataset gives, and every model and metric takes."""

from mmengine.structures import BaseDataElement, InstanceData
from torch import Tensor

from rvos_mm.expressions import Expression
from rvos_mm.masks.sources import Objects


class RVOSDataSample(BaseDataElement):
    """Everything about one clip of T frames except its pixels.

    Attributes:
        video_id: The video's name in its dataset.
        key_frames: The K positions in the clip that are supervised or scored, ascending.
        frame_names: The dataset's names for those K frames.
        expressions: The E expressions to segment.
        ori_shape: Height and width of the video.
        img_shape: Height and width of the resized, unpadded frames.
        batch_input_shape: Height and width after padding, which the preprocessor sets.
        gt_instances: The N annotated objects: ``ids`` (list), ``masks`` (N, K, height, width)
            bool and ``visible`` (N, K) bool. Masks have ``img_shape`` in training and
            ``ori_shape`` in testing.
        batch_counts: In training, of the optimizer step that the clip is part of.
        void_masks: (K, height, width) bool, True on unlabelled pixels. Only where there are any.
        annotated: False where the true masks are not public.
        unsupervised: DAVIS' second annotation of the video, or None.
        pred_instances: For each of the E expressions, its candidates on each key frame:
            ``scores`` (E, K, candidates) probabilities, and ``masks``, nested lists of the same
            shape that hold COCO RLEs at ``ori_shape``.
        caveats: What makes this clip's scores unlike the published protocol's.
    """

    video_id: str
    key_frames: list[int]
    frame_names: list[str]
    expressions: list[Expression]
    ori_shape: tuple[int, int]
    img_shape: tuple[int, int]
    batch_input_shape: tuple[int, int]
    gt_instances: InstanceData
    void_masks: Tensor
    annotated: bool
    unsupervised: Objects | None
    pred_instances: InstanceData
    caveats: list[str]
