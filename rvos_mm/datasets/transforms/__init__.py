"""Each transform takes a Clip and returns a changed copy; PackClip ends a pipeline."""

from .color import ColorJitterClip
from .flip import FlipClip
from .pack import PackClip
from .resize import ResizeClip

__all__ = ['ColorJitterClip', 'FlipClip', 'PackClip', 'ResizeClip']
