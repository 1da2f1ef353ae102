"""A dataset for each benchmark, all giving the same kind of sample to the same transforms."""

import rvos_mm.compat  # noqa: F401  (before anything imports mmdet)

from .base import ReferringDataset
from .clip import Clip
from .group_sampler import ExpressionGroupSampler
from .key_frame_datasets import (
    A2DreDataset,
    A2DSentencesDataset,
    JHMDBSentencesDataset,
    KeyFrameDataset,
    RefCOCODataset,
    RefCOCOgDataset,
    RefCOCOPlusDataset,
)
from .pipeline import ClipPipeline
from .transforms import (
    ColorJitterClip,
    CropClip,
    FlipClip,
    PackClip,
    PseudoClip,
    RequireVisibleObject,
    ResizeClip,
)
from .video_datasets import (
    CustomVideosDataset,
    MeViSDataset,
    RefDAVIS16Dataset,
    RefDAVIS17Dataset,
    RefYouTubeVOSDataset,
    VideoDataset,
)

__all__ = [
    'A2DSentencesDataset',
    'A2DreDataset',
    'Clip',
    'ClipPipeline',
    'ColorJitterClip',
    'CropClip',
    'CustomVideosDataset',
    'ExpressionGroupSampler',
    'FlipClip',
    'JHMDBSentencesDataset',
    'KeyFrameDataset',
    'MeViSDataset',
    'PackClip',
    'PseudoClip',
    'RefCOCODataset',
    'RefCOCOPlusDataset',
    'RefCOCOgDataset',
    'RefDAVIS16Dataset',
    'RefDAVIS17Dataset',
    'RefYouTubeVOSDataset',
    'ReferringDataset',
    'RequireVisibleObject',
    'ResizeClip',
    'VideoDataset',
]
