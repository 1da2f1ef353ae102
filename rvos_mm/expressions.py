"""Sentences, and what they refer to."""

from collections.abc import Sequence
from typing import NamedTuple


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


def by_annotator(expressions: Sequence[Expression]) -> dict[int, list[int]]:
    """The positions of each annotator's expressions."""
    sets: dict[int, list[int]] = {}
    for index, expression in enumerate(expressions):
        sets.setdefault(expression.annotator, []).append(index)
    return sets
