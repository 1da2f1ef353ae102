"""Pictures of what a model predicts."""

from .overlay import draw_panel, tile

__all__ = ['draw_panel', 'tile']
