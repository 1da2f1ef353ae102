"""Detectors and their parts. Importing this package registers them all."""

import rvos_mm.compat  # noqa: F401  (before anything imports mmdet or mmaction2)

from .backbones import VideoSwin
from .data_preprocessor import ClipDataPreprocessor
from .detectors import FTEA, MTTR, ReferringDetector
from .heads import FPNMaskDecoder, KernelHead, ReferenceHead, StackedMaskDecoder
from .language import TextEncoder
from .layers import MultimodalTransformer, StackedAttention, StackedFFN, StackedTransformer
from .losses import DiversityLoss, ReferenceLoss, TrackCriterion
from .task_modules import ReferenceCost, TrackAssigner, TrackDiceCost

__all__ = [
    'FTEA',
    'MTTR',
    'ClipDataPreprocessor',
    'DiversityLoss',
    'FPNMaskDecoder',
    'KernelHead',
    'MultimodalTransformer',
    'ReferenceCost',
    'ReferenceHead',
    'ReferenceLoss',
    'ReferringDetector',
    'StackedAttention',
    'StackedFFN',
    'StackedMaskDecoder',
    'StackedTransformer',
    'TextEncoder',
    'TrackAssigner',
    'TrackCriterion',
    'TrackDiceCost',
    'VideoSwin',
]
