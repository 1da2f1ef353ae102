"""A dataset's video, as it passes from a reader to training, testing and scoring."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from rvos_mm.errors import DataError
from rvos_mm.expressions import Expression
from rvos_mm.masks.legend import Colour, Legend
from rvos_mm.masks.sources import MaskSource, Objects, SomeFrames
from rvos_mm.video import Footage


@dataclass(frozen=True)
class Video:
    """Frames and masks that are not read yet, and their expressions.

    A benchmark that scores single frames has one of these for each annotated frame.

    Attributes:
        frames: None where only the true masks are at hand, which is enough for scoring.
        key_frames: The positions in ``frames`` that are supervised or scored.
        frame_names: The dataset's names for them. Each holds a number.
        masks: None where they are not public, or were not asked for.
        unsupervised_masks: DAVIS' second annotation.
        objects_may_be_absent: Whether a described object may be on none of the frames.
        is_excerpt: Whether these are only some of the video's key frames.
        colours: Each object's colour, where the dataset names objects by colour.
    """

    id: str
    frames: Footage | None
    key_frames: Sequence[int]
    frame_names: Sequence[str]
    expressions: Sequence[Expression]
    masks: MaskSource | None
    unsupervised_masks: MaskSource | None = None
    objects_may_be_absent: bool = False
    is_excerpt: bool = False
    colours: Mapping[int, Colour] = field(default_factory=dict)

    def __post_init__(self) -> None:
        ids = [each.id for each in self.expressions]
        for each in self.expressions:
            if not each.text.strip():
                raise DataError(f'The expression {each.id} of video {self.id} is empty.')
            if ids.count(each.id) > 1:
                raise DataError(f'The expression {each.id} of video {self.id} is listed twice.')

    @property
    def legend(self) -> Legend:
        """How to read and write label maps of this video."""
        ids = frozenset(id_ for each in self.expressions for id_ in each.object_ids)
        return Legend(ids, self.colours)

    def ids_shown(self, key: int) -> list[int]:
        """The objects that have a pixel on one key frame."""
        return self.true_masks.ids_shown(key)

    def check_described_objects(self, found_ids: Sequence[int] | None = None) -> None:
        """Refuse an expression whose object is on none of the frames.

        Args:
            found_ids: The objects on all key frames. By default the masks are read until each
                described object has been seen, which is usually on the first.
        """
        if found_ids is None:
            found_ids = self._find_described_objects()
        if self.is_excerpt or (self.objects_may_be_absent and found_ids):
            return
        for expression in self.expressions:
            if absent := set(expression.object_ids) - set(found_ids):
                raise DataError(
                    f'"{expression.text}" describes object {min(absent)} of {self.id}, but '
                    + self.true_masks.explain_absence(min(absent), found_ids)
                )

    def _find_described_objects(self) -> list[int]:
        described, seen = self.legend.ids, set[int]()
        for key in range(len(self.key_frames)):
            if described <= seen:
                break
            seen.update(self.ids_shown(key))
        return sorted(seen)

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
