"""Pictures of what a model is fed and what it predicts."""

from .drawing import save_picture, tile
from .panels import draw_key_frame, draw_panel, draw_sample
from .visualizer import RVOSVisualizer

__all__ = ['RVOSVisualizer', 'draw_key_frame', 'draw_panel', 'draw_sample', 'save_picture', 'tile']
