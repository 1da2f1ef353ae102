"""The types that pass between datasets, models and metrics."""

from .data_sample import Expression, RVOSDataSample
from .features import TextFeatures, VideoFeatures
from .tracks import Candidates, Tracks, TrackTargets
from .windows import covering_windows

__all__ = [
    'Candidates',
    'Expression',
    'RVOSDataSample',
    'TextFeatures',
    'TrackTargets',
    'Tracks',
    'VideoFeatures',
    'covering_windows',
]
