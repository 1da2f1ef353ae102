"""Reading weights safely, from our files and other people's, and loading them strictly."""

from .loading import load_checkpoint
from .own_format import FORMAT_VERSION, stamp_checkpoint
from .pretrained_backbones import load_pretrained_image_model, load_pretrained_swin

__all__ = [
    'FORMAT_VERSION',
    'load_checkpoint',
    'load_pretrained_image_model',
    'load_pretrained_swin',
    'stamp_checkpoint',
]
