"""One reader for datasets and for a user's video, and writers of video. None imports torch."""

from .footage import Footage, Frame
from .image_files import ImageFiles
from .opening import VideoLike, footage_at, open_footage
from .video_file import VideoFile
from .writer import write_mp4, write_prores

__all__ = [
    'Footage',
    'Frame',
    'ImageFiles',
    'VideoFile',
    'VideoLike',
    'footage_at',
    'open_footage',
    'write_mp4',
    'write_prores',
]
