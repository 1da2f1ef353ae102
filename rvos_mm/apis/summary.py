"""Results in words."""

from collections.abc import Mapping, Sequence
from typing import Any

from rvos_mm.masks.tracks import Segmentation

SCORE_CAUTION = (
    'The model marks its best match even when nothing fits the sentence, so neither a mask nor a '
    'high score proves that the object is there. Look at the overlay.'
)


def name_model(settings: Mapping[str, Any]) -> str:
    """The recipe also says if the model was trained on generated shapes only."""
    return f'Model: {settings["model"]}. Recipe: {settings["recipe"]}.'


def summarize(results: Sequence[Segmentation]) -> str:
    """A line for each object, and below it what each post-processor did."""
    lines = []
    for result in results:
        found, length = int(result.found.sum()), len(result.masks)
        outcome = f'found on {found} of {length} frames' if found else 'not found on any frame'
        if length == 1:
            outcome = 'found' if found else 'not found'
        lines.append(f'"{result.label}": {outcome}, with a mean score of {result.score:.2f}.')
        notes = [note for note in result.notes.values() if isinstance(note, dict)]
        lines += [f'  {note["summary"]}' for note in notes if 'summary' in note]
    return '\n'.join(lines)
