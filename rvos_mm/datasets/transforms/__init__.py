"""Each transform takes a Clip and returns a changed copy; PackClip ends a pipeline."""

from .color import ColorJitterClip
from .crop import CropClip, RequireVisibleObject
from .flip import FlipClip
from .pack import PackClip
from .pseudo_clip import PseudoClip
from .resize import ResizeClip

__all__ = [
    'ColorJitterClip',
    'CropClip',
    'FlipClip',
    'PackClip',
    'PseudoClip',
    'RequireVisibleObject',
    'ResizeClip',
]
