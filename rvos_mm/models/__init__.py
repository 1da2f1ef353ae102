"""Detectors and their parts. Importing this package registers them all."""

import rvos_mm.compat  # noqa: F401  (before anything imports mmdet or mmaction2)

from .backbones import PerFrameBackbone, VideoSwin
from .data_preprocessor import ClipDataPreprocessor
from .detectors import FTEA, MTTR, NEG, ReferFormer, ReferringDetector
from .heads import (
    ClassHead,
    CrossModalFPN,
    DynamicConvHead,
    FPNMaskDecoder,
    KernelHead,
    ReferenceHead,
    StackedMaskDecoder,
)
from .language import ChannelFusion, TextEncoder, TokenConcat, TokenFusion
from .layers import (
    DeformableAttention,
    DeformableTransformer,
    EarlyFusion,
    MultimodalTransformer,
    StackedAttention,
    StackedFFN,
    StackedTransformer,
)
from .losses import DiversityLoss, ReferenceLoss, TrackCriterion, TubeCriterion
from .task_modules import (
    ReferenceCost,
    TrackAssigner,
    TrackDiceCost,
    TubeBoxCost,
    TubeMaskCost,
    TubeScoreCost,
)

__all__ = [
    'FTEA',
    'MTTR',
    'NEG',
    'ChannelFusion',
    'ClassHead',
    'ClipDataPreprocessor',
    'CrossModalFPN',
    'DeformableAttention',
    'DeformableTransformer',
    'DiversityLoss',
    'DynamicConvHead',
    'EarlyFusion',
    'FPNMaskDecoder',
    'KernelHead',
    'MultimodalTransformer',
    'PerFrameBackbone',
    'ReferFormer',
    'ReferenceCost',
    'ReferenceHead',
    'ReferenceLoss',
    'ReferringDetector',
    'StackedAttention',
    'StackedFFN',
    'StackedMaskDecoder',
    'StackedTransformer',
    'TextEncoder',
    'TokenConcat',
    'TokenFusion',
    'TrackAssigner',
    'TrackCriterion',
    'TrackDiceCost',
    'TubeBoxCost',
    'TubeCriterion',
    'TubeMaskCost',
    'TubeScoreCost',
    'VideoSwin',
]
