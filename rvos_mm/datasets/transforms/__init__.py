"""Our transforms, each of which takes and returns a clip's dict. PackClip ends a pipeline."""

from .color import ColorJitterClip
from .crop import CropClip, RequireVisibleObject
from .flip import FlipClip, swap_directions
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
    'swap_directions',
]
