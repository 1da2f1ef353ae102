"""A user's footage in, and a video for the browser out. Nothing here imports torch."""

from .footage import Footage, VideoLike, open_footage
from .writer import write_mp4

__all__ = ['Footage', 'VideoLike', 'open_footage', 'write_mp4']
