"""Pictures of what a model predicts."""

from .overlay import draw_panel, draw_sample, tile

__all__ = ['draw_panel', 'draw_sample', 'tile']
