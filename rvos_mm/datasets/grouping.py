"""Which expressions describe one object, and so may be segmented together."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from rvos_mm.errors import DataError
from rvos_mm.readers.text_files import expecting, read_json
from rvos_mm.structures import Expression

# Ref-YouTube-VOS validation videos in which consecutive pairs name different objects.
NOT_IN_PAIRS = {'17cba76927', 'c42fdedcdd'}


class ExpressionGrouper:
    """Cuts the expressions of each object, in file order, into groups of at most ``size``.

    Args:
        file: For splits with no object ids, a JSON file that lists the expression ids of each
            object: ``{"video": [["0", "1"], ["2", "3"]]}``.
        guess_pairs: A heuristic for Ref-YouTube-VOS, whose expressions mostly come in pairs.
            Videos with an odd number, and two known exceptions, stay unpaired.
    """

    def __init__(self, size: int = 2, file: str | None = None, guess_pairs: bool = False) -> None:
        self.size = size
        self.file = file
        self.guess_pairs = guess_pairs
        self.listed: dict[str, list[list[str]]] = {}
        if file is not None:
            with expecting(file, 'a list of lists of expression ids for each video'):
                for video, objects in read_json(Path(file)).items():
                    if not all(isinstance(ids, list) for ids in objects):
                        raise TypeError(f'{video} has {objects}')
                    self.listed[video] = [list(map(str, ids)) for ids in objects]

    def __call__(self, video: str, expressions: Sequence[Expression]) -> list[Expression]:
        """Return the expressions in their order, with ``group`` set where the object is known."""
        groups = [
            ids[start : start + self.size]
            for ids in self._objects(video, expressions)
            for start in range(0, len(ids), self.size)
        ]
        numbers = {id_: number for number, group in enumerate(groups) for id_ in group}
        return [each._replace(group=numbers.get(each.id)) for each in expressions]

    def describe(self, grouped: Sequence[Expression]) -> str:
        alone = sum(each.group is None for each in grouped)
        method = ', pairs being guessed by a heuristic' if self.guess_pairs else ''
        return (
            f'Expressions of one object are tested in groups of up to {self.size}{method}. '
            f'{alone} of {len(grouped)} have no known object, and are tested alone.'
        )

    def _objects(self, video: str, expressions: Sequence[Expression]) -> list[list[str]]:
        ids = [each.id for each in expressions]
        if video in self.listed:
            named = [id_ for each in self.listed[video] for id_ in each]
            if wrong := [id_ for id_ in named if id_ not in ids or named.count(id_) > 1]:
                raise DataError(
                    f'{self.file}: expression {wrong[0]} of {video} is unknown or listed twice.'
                )
            return self.listed[video]
        by_object = defaultdict(list)
        for each in expressions:
            if each.object_ids:
                by_object[each.object_ids].append(each.id)
        known = any(len(each) > 1 for each in by_object.values())
        if known or not self.guess_pairs or len(ids) % 2 or video in NOT_IN_PAIRS:
            return list(by_object.values())
        return [ids[start : start + 2] for start in range(0, len(ids), 2)]
