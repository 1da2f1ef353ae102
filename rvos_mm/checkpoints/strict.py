"""Putting weights into a module only when every key is accounted for."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from torch import Tensor, nn

from rvos_mm.errors import CheckpointError

AllowedMismatch = Mapping[str, Sequence[str]]


def load_strictly(
    module: nn.Module,
    weights: Mapping[str, Tensor],
    source: object,
    allow_mismatch: AllowedMismatch | None = None,
    advice: str = '',
) -> None:
    """Load ``weights``, or raise and leave the module as it was. See :func:`check_keys`."""
    unfit = check_keys(module, weights, source, allow_mismatch, advice)
    module.load_state_dict({key: weights[key] for key in weights.keys() - unfit}, strict=False)


def check_keys(
    module: nn.Module,
    weights: Mapping[str, Tensor],
    source: object,
    allow_mismatch: AllowedMismatch | None = None,
    advice: str = '',
) -> set[str]:
    """Raise unless every key fits or is expected not to; return the latter.

    Args:
        source: Names the weights in the error.
        allow_mismatch: Glob patterns of the keys that are expected to be 'missing', 'extra' or
            'misshapen'. Those parts of the module keep their values.
        advice: Ends the error.
    """
    own = module.state_dict()
    mismatches = {
        'missing': [key for key in own if key not in weights],
        'extra': [key for key in weights if key not in own],
        'misshapen': [
            key for key in own if key in weights and own[key].shape != weights[key].shape
        ],
    }
    problems = []
    for kind, keys in mismatches.items():
        patterns = (allow_mismatch or {}).get(kind, ())
        if keys := [key for key in keys if not matches(key, patterns)]:
            example = keys[0]
            if kind == 'misshapen':
                example += f', {list(weights[example].shape)} for {list(own[example].shape)}'
            problems.append(f'{len(keys)} {kind} (such as {example})')
    if problems:
        raise CheckpointError(
            f'{source} does not fit this {type(module).__name__}. '
            f'Keys: {"; ".join(problems)}. {advice}'.strip()
        )
    return {key for keys in mismatches.values() for key in keys}


def matches(key: str, patterns: str | Sequence[str]) -> bool:
    """Whether a glob pattern, or any of several, covers ``key``."""
    return any(
        fnmatchcase(key, each) for each in ([patterns] if isinstance(patterns, str) else patterns)
    )
