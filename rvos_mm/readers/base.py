"""What all readers share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import ClassVar, NamedTuple

from rvos_mm.annotated_video import Video
from rvos_mm.errors import DataError
from rvos_mm.expressions import Expression
from rvos_mm.masks.sources import MaskSource
from rvos_mm.video.frames import ImageFiles


class Counts(NamedTuple):
    videos: int | None
    expressions: int | None


class Benchmark(ABC):
    """One split of a dataset. Nothing is ever written into its folder.

    Args:
        root: The dataset's folder, or the one that holds it under a usual name.
        split: By default the one that papers report.
        videos: Read only these.

    Attributes:
        FOLDERS: Usual names of the dataset's folder.
        PUBLISHED: The splits with their published sizes. The first is the default.
        PROTOCOLS: How predictions are scored; first the way behind the papers' tables.
        SUBMISSION_FOLDER: The top of the server's archive, for splits without public masks.
        caveats: How the files at hand make scores unlike the published ones.
    """

    FOLDERS: ClassVar[tuple[str, ...]]
    PUBLISHED: ClassVar[Mapping[str, Counts]]
    PROTOCOLS: ClassVar[tuple[str, ...]] = ('own-object',)
    SUBMISSION_FOLDER: ClassVar[str] = ''

    def __init__(
        self,
        root: str | PathLike[str],
        split: str | None = None,
        videos: Sequence[str] | None = None,
    ) -> None:
        self.root = self._find_root(Path(root).expanduser())
        self.split = split or next(iter(self.PUBLISHED))
        self.caveats: list[str] = []
        self.video_ids = self.read_index()
        if not self.video_ids:
            raise DataError(f'{self.root} has no videos in the split {self.split!r}.')
        self.split_ids = set(self.video_ids)
        if videos is not None:
            wanted = {videos} if isinstance(videos, str) else set(map(str, videos))
            if unknown := sorted(wanted - self.split_ids):
                raise DataError(
                    f'The split {self.split!r} of {self.root} has no video {", ".join(unknown)}.'
                )
            self.video_ids = [id_ for id_ in self.video_ids if id_ in wanted]

    @abstractmethod
    def read_index(self) -> list[str]:
        """Read the split's annotation files, and return the ids of its videos."""

    @abstractmethod
    def find(self, video_id: str) -> Iterator[Video]:
        """Find one video's files, without decoding them."""

    def find_truth(self, video_id: str) -> Iterator[Video]:
        """As :meth:`find`, for scoring, which can do without frames."""
        return self.find(video_id)

    def locate(self, *alternatives: str) -> Path:
        """The first of some paths under the dataset's folder that exists."""
        if path := self.optional(*alternatives):
            return path
        raise DataError(
            f'{self.root / alternatives[0]} is missing. docs/datasets.md shows the expected layout.'
        )

    def optional(self, *alternatives: str) -> Path | None:
        return next((path for each in alternatives if (path := self.root / each).exists()), None)

    def _find_root(self, given: Path) -> Path:
        inside = [] if given.name in self.FOLDERS else [given / name for name in self.FOLDERS]
        beside = [given.with_name(name) for name in self.FOLDERS if given.name in self.FOLDERS]
        for folder in (*inside, given, *beside):
            if folder.is_dir():
                return folder
        raise DataError(
            f'The dataset folder {given} does not exist. Set RVOS_DATA to the folder that holds '
            "your datasets, or set the dataset's data_root."
        )


def stems(paths: Sequence[str]) -> list[str]:
    return [path.rpartition('/')[2].rpartition('.')[0] for path in paths]


def whole_video(
    video_id: str,
    frames: Sequence[str],
    expressions: Sequence[Expression],
    masks: MaskSource | None,
    unsupervised_masks: MaskSource | None = None,
) -> Video:
    """A video of images, each of which is a key frame."""
    keys = range(len(frames))
    return Video(
        video_id, ImageFiles(frames), keys, stems(frames), expressions, masks, unsupervised_masks
    )
