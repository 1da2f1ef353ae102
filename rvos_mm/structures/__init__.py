"""The types that pass between datasets, models and metrics."""

from rvos_mm.expressions import Expression, expression_groups

from .data_sample import RVOSDataSample
from .features import TextFeatures, VideoFeatures, padding_of
from .predictions import MASK_STRIDE, Candidates, Tracks
from .targets import BatchCounts, Matches, TrackTargets, referred_objects
from .windows import covering_windows

__all__ = [
    'MASK_STRIDE',
    'BatchCounts',
    'Candidates',
    'Expression',
    'Matches',
    'RVOSDataSample',
    'TextFeatures',
    'TrackTargets',
    'Tracks',
    'VideoFeatures',
    'covering_windows',
    'expression_groups',
    'padding_of',
    'referred_objects',
]
