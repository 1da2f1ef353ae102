"""One reader per benchmark, all giving the same kind of sample to the same transforms."""

import rvos_mm.compat  # noqa: F401  (before anything imports mmdet)

from .a2d_sentences import A2DSentencesDataset
from .base import ReferringDataset
from .clip import Clip
from .group_sampler import ExpressionGroupSampler
from .ref_davis import RefDAVIS17Dataset
from .ref_youtube_vos import RefYouTubeVOSDataset
from .refcoco import RefCOCODataset
from .transforms import (
    ColorJitterClip,
    CropClip,
    FlipClip,
    PackClip,
    PseudoClip,
    RequireVisibleObject,
    ResizeClip,
)

__all__ = [
    'A2DSentencesDataset',
    'Clip',
    'ColorJitterClip',
    'CropClip',
    'ExpressionGroupSampler',
    'FlipClip',
    'PackClip',
    'PseudoClip',
    'RefCOCODataset',
    'RefDAVIS17Dataset',
    'RefYouTubeVOSDataset',
    'ReferringDataset',
    'RequireVisibleObject',
    'ResizeClip',
]
