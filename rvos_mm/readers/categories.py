"""The kinds of expression that RefVOS (Bellver et al., 2023) tells apart in A2D and DAVIS."""

from collections.abc import Iterator

from .base import Benchmark
from .text_files import read_table, whole_number

CUES = ('appearance', 'category', 'location', 'motion', 'obj-motion', 'obj-static', 'static')


def read_categories(benchmark: Benchmark, dataset: str) -> Iterator[tuple[str, int, list[str]]]:
    """Yield a video, an object's id, and its expression's difficulty and the cues that it uses.

    Args:
        dataset: 'A2D' or 'DAVIS17'. Its table is sought in a folder ``a2dre`` beside or in the
            benchmark's.
    """
    name = f'a2dre/RE_categorization/{dataset}_RE_categorization.csv'
    if not (path := benchmark.optional(f'../{name}', name)):
        return
    columns = ('video_id', 'instance_id', 'ref_exp_difficulty', *CUES)
    for place, (video, id_, difficulty, *flags) in read_table(path, columns):
        used = [
            cue for cue, flag in zip(CUES, flags, strict=True) if flag and whole_number(flag, place)
        ]
        yield (
            video,
            whole_number(id_, place),
            [difficulty.lower(), *(f'uses {cue}' for cue in used)],
        )
