"""MTTR's training clips: fixed windows, each with the expressions whose objects it shows.

Only the masks say which those are, and decoding them is slow. So few are read, in threads, and
what they show is cached for the next run.
"""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from mmengine.logging import print_log
from torch.hub import get_dir

from rvos_mm import __version__
from rvos_mm.annotated_video import Video
from rvos_mm.errors import OutputError
from rvos_mm.files import fingerprint, whole_or_absent
from rvos_mm.structures import covering_windows

from .base import Item

MAX_THREADS = 8
MIN_VIDEOS_TO_CACHE = 100  # fewer are listed in about a second

IdsByKey = dict[int, list[int]]


def list_windows(videos: Sequence[Video], length: int, data_root: str) -> dict[str, list[Item]]:
    """The windows of ``length`` frames of each video, by its id."""
    print_log(f'Finding the objects in the masks of {len(videos)} videos.', logger='current')
    cache = ObjectCache(data_root)

    def windows_of(video: Video) -> list[Item]:
        return _windows_with_objects(video, length, cache.ids_by_key(video))

    with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS)) as threads:
        found = threads.map(windows_of, videos)
        windows = dict(zip((video.id for video in videos), found, strict=True))
    cache.save()
    return windows


def _windows_with_objects(video: Video, length: int, ids_by_key: IdsByKey) -> list[Item]:
    """Each window of a video, with the expressions whose objects it shows.

    The frames that have to be read are added to ``ids_by_key``.
    """
    described = {id_ for expression in video.expressions for id_ in expression.object_ids}
    keys = range(len(video.key_frames))
    windows = [window for window, _ in covering_windows(keys, length, shortest=length)]
    items = []
    # One frame usually settles a window. The last two overlap, so one frame can settle both.
    for window in reversed(windows):
        present: set[int] = set()
        for key in sorted(window, key=lambda key: key not in ids_by_key):
            if key not in ids_by_key:
                ids_by_key[key] = video.ids_shown(key)
            present.update(ids_by_key[key])
            if described <= present:
                break
        # An expression with no object is right to match nothing, in every window.
        shown = [e for e in video.expressions if not e.object_ids or present & set(e.object_ids)]
        items.append(dict(expressions=shown, keys=window + [window[-1]] * (length - len(window))))
    if not described <= (seen := set().union(*ids_by_key.values())):
        # An object that has masks of its own is annotated, even if all of them are empty.
        video.check_described_objects(sorted(seen.union(video.true_masks.frame(0).ids)))
    return items[::-1]


class ObjectCache:
    """The objects that a dataset's mask images were seen to show. It is kept in torch's cache.

    A video's entry is dropped when any of its masks changes. A cache that cannot be read or
    written only costs time.
    """

    def __init__(self, data_root: str) -> None:
        self.path = Path(
            get_dir(), 'rvos_mm', f'objects_{fingerprint(repr(Path(data_root).resolve()))}.json'
        )
        self.stored: dict[str, IdsByKey] = {}
        self.used: dict[str, IdsByKey] = {}
        with suppress(OSError, ValueError):
            for state, pairs in json.loads(self.path.read_bytes()).items():
                self.stored[state] = dict(pairs)

    def ids_by_key(self, video: Video) -> IdsByKey:
        """What is known of a video's frames. Whatever is added to it will be saved."""
        try:
            stats = [_stamp(path) for path in video.true_masks.files]
        except OSError:  # reading the file will say what is wrong with it
            return {}
        if not stats:
            return {}
        state = fingerprint(repr([__version__, video.id, video.legend, stats]))
        return self.used.setdefault(state, dict(self.stored.get(state, {})))

    def save(self) -> None:
        if len(self.used) >= MIN_VIDEOS_TO_CACHE and self.used != self.stored:
            pairs = {state: list(known.items()) for state, known in self.used.items()}
            with suppress(OutputError), whole_or_absent(self.path) as partial:
                partial.write_text(json.dumps(pairs))


def _stamp(path: str) -> tuple[int, int, int]:
    stat = os.stat(path)  # noqa: PTH116  (there are too many masks to make Paths of)
    return stat.st_ino, stat.st_size, stat.st_mtime_ns
