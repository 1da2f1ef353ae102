"""Scoring predictions that were saved to disk, by anybody. Nothing here imports torch."""

from .finding import load_predictions, open_predictions
from .predictions import Predictions, check_complete, predicted_labels
from .report import Report
from .scoring import score_predictions

__all__ = [
    'Predictions',
    'Report',
    'check_complete',
    'load_predictions',
    'open_predictions',
    'predicted_labels',
    'score_predictions',
]
