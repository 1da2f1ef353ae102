"""Using a model from Python."""

from rvos_mm.masks.tracks import MaskTrack, Segmentation

from .custom_dataset import add_to_dataset
from .inferencer import RVOSInferencer
from .model import init_model
from .saving import save_results

__all__ = [
    'MaskTrack',
    'RVOSInferencer',
    'Segmentation',
    'add_to_dataset',
    'init_model',
    'save_results',
]
