"""The types that pass between datasets, models and metrics."""

from rvos_mm.expressions import Expression, expression_groups

from .boxed_tracks import (
    MASK_STRIDE,
    BoxedCandidates,
    BoxedTargets,
    BoxedTracks,
    dynamic_parameter_counts,
)
from .data_sample import RVOSDataSample
from .features import TextFeatures, VideoFeatures, padding_of
from .tracks import (
    BatchCounts,
    Candidates,
    Choices,
    Tracks,
    TrackTargets,
    referred_objects,
    take_queries,
)
from .windows import covering_windows

__all__ = [
    'MASK_STRIDE',
    'BatchCounts',
    'BoxedCandidates',
    'BoxedTargets',
    'BoxedTracks',
    'Candidates',
    'Choices',
    'Expression',
    'RVOSDataSample',
    'TextFeatures',
    'TrackTargets',
    'Tracks',
    'VideoFeatures',
    'covering_windows',
    'dynamic_parameter_counts',
    'expression_groups',
    'padding_of',
    'referred_objects',
    'take_queries',
]
