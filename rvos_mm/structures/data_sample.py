"""The one data contract: what every dataset gives, and every model and metric takes."""

from collections.abc import Sequence
from typing import NamedTuple

from mmengine.structures import BaseDataElement, InstanceData
from torch import Tensor


class Expression(NamedTuple):
    """A sentence, and the objects of its video that it refers to.

    Attributes:
        id: Unique within the video.
        text: As written; the text encoder normalises it.
        object_ids: The ids of the objects meant.
        annotator: The set of descriptions it belongs to, where a benchmark has several.
        group: Expressions of a clip with the same number describe one object and are segmented
            together. None stands alone.
    """

    id: str
    text: str
    object_ids: tuple[int, ...] = ()
    annotator: int = 0
    group: int | None = None


def expression_groups(expressions: Sequence[Expression]) -> list[list[int]]:
    """The positions of each group's members, in order of appearance."""
    groups: dict[tuple[bool, int], list[int]] = {}
    for index, each in enumerate(expressions):
        key = (False, index) if each.group is None else (True, each.group)
        groups.setdefault(key, []).append(index)
    return list(groups.values())


class RVOSDataSample(BaseDataElement):
    """Everything about one clip of T frames except its pixels.

    Attributes:
        video_id: The video's name in its dataset.
        key_frames: The K positions in the clip that are supervised or scored, ascending.
        frame_names: The dataset's names for those K frames.
        expressions: The E expressions to segment.
        ori_shape: Height and width of the video.
        img_shape: Height and width of the resized, unpadded frames.
        gt_instances: The N annotated objects: ``ids`` (list), ``masks`` (N, K, height, width)
            bool and ``visible`` (N, K) bool. Masks have ``img_shape`` in training and
            ``ori_shape`` in testing.
        void_masks: (K, height, width) bool, True on unlabelled pixels. Only where there are any.
        pred_instances: For each of the E expressions, its candidates on each key frame:
            ``scores`` (E, K, candidates) probabilities, and ``masks``, nested lists of the same
            shape that hold COCO RLEs at ``ori_shape``.
        caveats: What makes a prediction's scores unlike the standard protocol's.
    """

    video_id: str
    key_frames: list[int]
    frame_names: list[str]
    expressions: list[Expression]
    ori_shape: tuple[int, int]
    img_shape: tuple[int, int]
    gt_instances: InstanceData
    void_masks: Tensor
    pred_instances: InstanceData
    caveats: list[str]
