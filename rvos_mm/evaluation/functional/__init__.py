"""Arrays in, numbers out. Nothing here imports torch."""

from .a2d import CandidateOverlaps, a2d_scores, candidate_overlaps
from .davis import (
    DAVISProtocol,
    ObjectScores,
    davis_scores,
    first_frame_tracks,
    mean_over_sets,
    score_objects,
)
from .jf import j_and_f

__all__ = [
    'CandidateOverlaps',
    'DAVISProtocol',
    'ObjectScores',
    'a2d_scores',
    'candidate_overlaps',
    'davis_scores',
    'first_frame_tracks',
    'j_and_f',
    'mean_over_sets',
    'score_objects',
]
