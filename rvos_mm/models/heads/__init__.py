from .cross_modal_fpn import CrossModalFPN
from .fpn_decoder import FPNMaskDecoder
from .query_heads import ClassHead, DynamicConvHead, KernelHead, ReferenceHead
from .stacked_decoder import StackedMaskDecoder

__all__ = [
    'ClassHead',
    'CrossModalFPN',
    'DynamicConvHead',
    'FPNMaskDecoder',
    'KernelHead',
    'ReferenceHead',
    'StackedMaskDecoder',
]
