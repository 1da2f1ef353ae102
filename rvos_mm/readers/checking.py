"""Finding all that is wrong with a dataset's files, instead of stopping at the first fault."""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

from rvos_mm.errors import DataError
from rvos_mm.video import ImageFiles
from rvos_mm.video.frames import Size, check_size, image_size

from .base import Benchmark, Counts, Video

FRAMES_AT_ONCE = 16


@dataclass(frozen=True)
class Findings:
    counts: Counts
    key_frames: int
    has_masks: bool
    problems: list[str]


def check_benchmark(
    benchmark: Benchmark, decode: bool = False, workers: int | None = None
) -> Findings:
    """Open every file's header, or with ``decode`` every frame and mask, and compare the counts."""
    found, problems = [], []
    for video_id in benchmark.video_ids:
        try:
            found.append(list(benchmark.find(video_id)))
        except DataError as error:
            problems.append(str(error))
    with ProcessPoolExecutor(workers) as pool:
        chunk = 1 + len(found) // 256
        problems += filter(None, pool.map(partial(_problem, decode=decode), found, chunksize=chunk))

    videos = [video for parts in found for video in parts]
    counts = Counts(
        len({v.id for v in videos}), len({(v.id, e.id) for v in videos for e in v.expressions})
    )
    if len(benchmark.video_ids) == len(benchmark.split_ids):
        problems += [
            f'Found {count} {name}, but {expected} were published. Mend any other problem first; '
            'then download the annotation files again, unless you work on a subset.'
            for name, count, expected in zip(
                Counts._fields, counts, benchmark.published, strict=True
            )
            if expected not in (None, count)
        ]
    return Findings(
        counts,
        key_frames=sum(len(video.key_frames) for video in videos),
        has_masks=any(video.masks for video in videos),
        problems=list(dict.fromkeys(problems)),
    )


def _problem(parts: Sequence[Video], decode: bool) -> str | None:
    """The first fault of one video, whose ``parts`` are its annotated frames, or itself."""
    try:
        for number, video in enumerate(parts):
            if number == 0:
                size = _check_headers(video, last_key=max(max(each.key_frames) for each in parts))
            _check_pixels(video, size, decode)
    except DataError as error:
        return str(error)
    return None


def _check_headers(video: Video, last_key: int) -> Size:
    assert video.frames is not None
    size = video.frames.size()
    if (length := len(video.frames)) <= last_key:
        raise DataError(f'{video.frames} has only {length} frames, but needs {last_key + 1}.')
    images = list(video.frames.paths) if isinstance(video.frames, ImageFiles) else []
    for source in filter(None, (video.masks, video.unsupervised_masks)):
        images += source.files
    for path in images:
        check_size(path, image_size(path), f'the first frame in {video.frames}', size)
    return size


def _check_pixels(video: Video, size: Size, decode: bool) -> None:
    """Read the first key frame's masks, or with ``decode`` all key frames and their masks."""
    assert video.frames is not None
    keys, seen = range(len(video.key_frames)), set[int]()
    pieces = [keys[start : start + FRAMES_AT_ONCE] for start in keys[::FRAMES_AT_ONCE]]
    for piece in pieces if decode else [keys[:1]]:
        if decode:
            video.frames.read([video.key_frames[key] for key in piece])
        for source in filter(None, (video.unsupervised_masks, video.masks)):
            objects = source.read(piece)
            check_size(f'A mask in {source}', objects.masks.shape[2:], video.frames, size)
            if source is video.masks:
                seen.update(objects.ids)
    if video.masks and decode:
        video.check_described_objects(sorted(seen))
