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
from rvos_mm.video import ImageFiles
from rvos_mm.video.names import as_spelt_on_disk, composed


class Counts(NamedTuple):
    videos: int | None
    expressions: int | None


class Benchmark(ABC):
    """One split of a dataset. Nothing is ever written into its folder.

    Args:
        root: The dataset's folder, or the one that holds it under a usual name.
        split: By default the one that papers report.
        videos: Read only these.
        with_frames: False for scoring, which then works even if the frames are absent.
        with_masks: False to read no true mask, which may then be absent. Without frames or
            masks, the sentences may be absent too where other files list the videos.

    Attributes:
        FOLDERS: Usual names of the dataset's folder.
        PUBLISHED: The splits with their published sizes. The first is the default.
        PROTOCOLS: How predictions are scored; first the way behind the papers' tables.
        FURTHER_PROTOCOLS: Those that are used only when they are asked for.
        SUBMISSION_FOLDER: The top of the server's archive, for splits without public masks.
        MASKS_CHOOSE_FRAMES: Whether the key frames are whichever have a mask.
        caveats: How the files at hand make scores unlike the published ones.
        has_sentences: False if the sentences are absent, so that the texts only name objects.
    """

    FOLDERS: ClassVar[tuple[str, ...]]
    PUBLISHED: ClassVar[Mapping[str, Counts]]
    PROTOCOLS: ClassVar[tuple[str, ...]] = ('own-object',)
    FURTHER_PROTOCOLS: ClassVar[tuple[str, ...]] = ()
    SUBMISSION_FOLDER: ClassVar[str] = ''
    MASKS_CHOOSE_FRAMES: ClassVar[bool] = False

    def __init__(
        self,
        root: str | PathLike[str],
        split: str | None = None,
        videos: Sequence[str] | None = None,
        with_frames: bool = True,
        with_masks: bool = True,
    ) -> None:
        self.with_frames, self.with_masks = with_frames, with_masks
        self.root = self._find_root(Path(root).expanduser())
        self.split = split or self.default_split()
        self.published = self.PUBLISHED.get(self.split, Counts(None, None))
        self.caveats: list[str] = []
        self.has_sentences = True
        self.video_ids = self.read_index()
        if not self.video_ids:
            raise DataError(f'{self.root} has no videos in the split {self.split!r}.')
        self.split_ids = set(self.video_ids)
        if videos is not None:
            named = [videos] if isinstance(videos, str) else videos
            wanted = {composed(str(each)) for each in named}
            if unknown := sorted(wanted - set(map(composed, self.split_ids))):
                raise DataError(
                    f'The split {self.split!r} of {self.root} has no video {", ".join(unknown)}.'
                )
            self.video_ids = [id_ for id_ in self.video_ids if composed(id_) in wanted]

    @abstractmethod
    def read_index(self) -> list[str]:
        """Read the split's annotation files, and return the ids of its videos."""

    @abstractmethod
    def find(self, video_id: str) -> Iterator[Video]:
        """Find one video's files, without decoding them."""

    def find_all(self) -> list[Video]:
        return [video for id_ in self.video_ids for video in self.find(id_)]

    def read_categories(self) -> dict[tuple[str, str], list[str]]:
        """The kinds of each expression, by its video's id and its own, where they are at hand."""
        return {}

    def default_split(self) -> str:
        return next(iter(self.PUBLISHED))

    @property
    def needs_sentences(self) -> bool:
        return self.with_frames and self.with_masks

    def locate(self, *alternatives: str) -> Path:
        """The first of some paths under the dataset's folder that exists."""
        if path := self.optional(*alternatives):
            return path
        raise DataError(
            f'{self.root / alternatives[0]} is missing. docs/datasets.md shows the expected layout.'
        )

    def optional(self, *alternatives: str) -> Path | None:
        paths = (as_spelt_on_disk(self.root, each) for each in alternatives)
        return next(filter(Path.exists, paths), None)

    def _find_root(self, given: Path) -> Path:
        inside = [] if given.name in self.FOLDERS else [given / name for name in self.FOLDERS]
        beside = [given.with_name(name) for name in self.FOLDERS if given.name in self.FOLDERS]
        for folder in (*inside, given, *beside):
            if folder.is_dir():
                return folder
        raise DataError(
            f'The dataset folder {given} does not exist. Say where the dataset is: with '
            '--cfg-options data_root=DIR for train and test, or with --data-root DIR for the '
            'other commands.'
        )


def stems(paths: Sequence[str]) -> list[str]:
    return [path.rpartition('/')[2].rpartition('.')[0] for path in paths]


def whole_video(
    video_id: str,
    frames: Sequence[str] | None,
    frame_names: Sequence[str],
    expressions: Sequence[Expression],
    masks: MaskSource | None = None,
    unsupervised_masks: MaskSource | None = None,
) -> Video:
    """A video of images, each of which is a key frame."""
    footage, keys = ImageFiles(frames) if frames else None, range(len(frame_names))
    return Video(video_id, footage, keys, frame_names, expressions, masks, unsupervised_masks)
