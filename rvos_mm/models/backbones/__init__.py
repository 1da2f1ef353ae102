from .per_frame import PerFrameBackbone
from .video_swin import VideoSwin

__all__ = ['PerFrameBackbone', 'VideoSwin']
