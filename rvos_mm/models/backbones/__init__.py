from .video_swin import VideoSwin

__all__ = ['VideoSwin']
