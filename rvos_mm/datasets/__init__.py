"""One reader per benchmark, all giving the same kind of sample to the same transforms."""

from .a2d_sentences import A2DSentencesDataset
from .base import ReferringDataset
from .clip import Clip
from .ref_davis import RefDAVIS17Dataset
from .transforms import ColorJitterClip, FlipClip, PackClip, ResizeClip

__all__ = [
    'A2DSentencesDataset',
    'Clip',
    'ColorJitterClip',
    'FlipClip',
    'PackClip',
    'RefDAVIS17Dataset',
    'ReferringDataset',
    'ResizeClip',
]
