"""The one data contract: what every dataset gives, and every model and metric takes."""

from mmengine.structures import BaseDataElement, InstanceData

from rvos_mm.annotated_video import Video
from rvos_mm.expressions import Expression
from rvos_mm.masks.tracks import MaskTrack, best_track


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
        gt_instances: In training, the N annotated objects: ``ids`` (list), ``masks``
            (N, K, *img_shape) bool and ``visible`` (N, K) bool.
        batch_counts: In training, the counts of the optimizer step that the clip is part of.
        video: In testing, where the K original frames and their true masks can be read.
        pred_instances: For each of the E expressions, its candidates on each key frame:
            ``scores`` (E, K, candidates) probabilities, and ``masks``, nested lists of the same
            shape that hold COCO RLEs at ``ori_shape``. Its ``notes`` are the post-processors'.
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
    video: Video
    pred_instances: InstanceData
    caveats: list[str]

    def predicted_masks(self, expression: int) -> MaskTrack:
        """(K, *ori_shape) the best track for the expression at this position."""
        found = self.pred_instances
        return best_track(found.scores[expression], found.masks[expression])
