"""From a detector's candidates to each expression's masks, for videos of any length."""

from .options import PredictOptions
from .post_processing import best_segmentation
from .readings import Readings
from .video_predictor import VideoPredictor

__all__ = ['PredictOptions', 'Readings', 'VideoPredictor', 'best_segmentation']
