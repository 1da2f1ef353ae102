"""Finding the score that a user names, and which way it gets better."""

import re
from collections.abc import Mapping
from typing import Any

from rvos_mm.errors import ConfigError

_GREATER_IS_BETTER = re.compile(r'J&?F.*|[JF](_mean|_recall)?|m?AP.*|P@.*|.*_iou')


def rule_for(name: str) -> str | None:
    """'greater' or 'less' for one of our scores; None leaves any other to mmengine."""
    bare = spellings(name)[-1]
    if bare.endswith('_decay'):
        return 'less'
    return 'greater' if _GREATER_IS_BETTER.fullmatch(bare) else None


def score_named(name: str, scores: Mapping[str, Any], setting: str) -> Any:
    """The score that ``name`` means. Its prefix and its caveats may be left out."""
    matches = [name] if name in scores else [key for key in scores if name in spellings(key)]
    if len(matches) != 1:
        problem = 'could mean several scores' if matches else 'is not a score of this validation'
        raise ConfigError(
            f'{setting}={name!r} {problem}. Choose one of: {", ".join(matches or scores)}.'
        )
    return scores[matches[0]]


def spellings(name: str) -> tuple[str, ...]:
    """'a2d/mAP (refined)' is also 'a2d/mAP', 'mAP (refined)' and 'mAP'.

    'J&F' is also 'JF', which needs no quotes in a shell, nor does a file that is named after it.
    """
    plain = name.partition(' (')[0]
    bare = plain.rpartition('/')[2]
    return (
        plain,
        plain.replace('&', ''),
        bare + name.removeprefix(plain),
        bare.replace('&', ''),
        bare,
    )
