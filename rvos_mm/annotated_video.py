"""A dataset's video, as it passes from a reader to training, testing and scoring."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rvos_mm.errors import DataError
from rvos_mm.expressions import Expression
from rvos_mm.masks.sources import MaskSource, Objects, SomeFrames
from rvos_mm.video.frames import ImageFiles, VideoFile


@dataclass(frozen=True)
class Video:
    """Frames and masks that are not read yet, and their expressions.

    A benchmark that scores single frames has one of these for each annotated frame.

    Attributes:
        frames: None where only the true masks are at hand, which is enough for scoring.
        key_frames: The positions in ``frames`` that are supervised or scored.
        frame_names: The dataset's names for them. Each ends in a number.
        masks: None where they are not public.
        unsupervised_masks: DAVIS' second annotation.
        objects_may_be_absent: Whether a described object may be on none of the frames.
        is_excerpt: Whether these are only some of the video's key frames.
    """

    id: str
    frames: ImageFiles | VideoFile | None
    key_frames: Sequence[int]
    frame_names: Sequence[str]
    expressions: Sequence[Expression]
    masks: MaskSource | None
    unsupervised_masks: MaskSource | None = None
    objects_may_be_absent: bool = False
    is_excerpt: bool = False

    def __post_init__(self) -> None:
        ids = [each.id for each in self.expressions]
        for each in self.expressions:
            if not each.text.strip():
                raise DataError(f'The expression {each.id} of video {self.id} is empty.')
            if ids.count(each.id) > 1:
                raise DataError(f'The expression {each.id} of video {self.id} is listed twice.')

    def check_described_objects(self, found_ids: Sequence[int]) -> None:
        """Refuse an expression whose object is on none of the frames."""
        if self.is_excerpt or (self.objects_may_be_absent and found_ids):
            return
        for expression in self.expressions:
            if absent := set(expression.object_ids) - set(found_ids):
                raise DataError(
                    f'"{expression.text}" describes object {min(absent)} of {self.id}, but the '
                    f'masks in {self.masks} hold only the ids {sorted(found_ids)}. A pixel should '
                    "hold its object's id; 255 means unlabelled."
                )

    @property
    def true_masks(self) -> MaskSource:
        """``masks``, for a use that cannot do without them."""
        if self.masks is None:
            raise DataError(
                f'Video {self.id} has no true masks, so it cannot be trained on or scored.'
            )
        return self.masks

    def read_objects(self, keys: Sequence[int]) -> Objects:
        return self.true_masks.read(keys)

    def part(self, keys: Sequence[int], expressions: Sequence[Expression]) -> 'Video':
        """The same video with only the key frames ``keys``, and these expressions."""
        whole = list(keys) == list(range(len(self.key_frames)))
        masks, unsupervised_masks = (
            source if source is None or whole else SomeFrames(source, keys)
            for source in (self.masks, self.unsupervised_masks)
        )
        return replace(
            self,
            key_frames=[self.key_frames[key] for key in keys],
            frame_names=[self.frame_names[key] for key in keys],
            expressions=expressions,
            masks=masks,
            unsupervised_masks=unsupervised_masks,
            is_excerpt=self.is_excerpt or not whole,
        )
