"""Pictures of what a model is fed and what it predicts."""

from .drawing import tile
from .panels import draw_panel, draw_sample
from .visualizer import RVOSVisualizer

__all__ = ['RVOSVisualizer', 'draw_panel', 'draw_sample', 'tile']
