"""Using a model from Python."""

from .inferencer import RVOSInferencer
from .model import init_model
from .results import MaskTrack, Segmentation
from .saving import save_results

__all__ = ['MaskTrack', 'RVOSInferencer', 'Segmentation', 'init_model', 'save_results']
