"""Scoring predictions that were saved to disk, by anybody. Nothing here imports torch."""

from .predictions import check_complete, open_predictions
from .scoring import Report, score_predictions

__all__ = ['Report', 'check_complete', 'open_predictions', 'score_predictions']
