"""Using a model from Python."""

from .model import init_model

__all__ = ['init_model']
