"""Using a model from Python."""

from rvos_mm.masks.tracks import MaskTrack, Segmentation

from .inferencer import RVOSInferencer
from .model import init_model
from .saving import save_results

__all__ = ['MaskTrack', 'RVOSInferencer', 'Segmentation', 'init_model', 'save_results']
