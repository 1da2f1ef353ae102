"""Arrays in, numbers out. Nothing here imports torch."""

from .a2d import CandidateOverlaps, a2d_scores, candidate_overlaps
from .davis import ObjectScores, davis_scores, mean_over_sets, score_objects
from .jf import Region, j_and_f

__all__ = [
    'CandidateOverlaps',
    'ObjectScores',
    'Region',
    'a2d_scores',
    'candidate_overlaps',
    'davis_scores',
    'j_and_f',
    'mean_over_sets',
    'score_objects',
]
