from .cross_modal_fpn import CrossModalFPN
from .dynamic_conv_head import DynamicConvHead
from .fpn_decoder import FPNMaskDecoder
from .query_heads import ClassHead, KernelHead, ReferenceHead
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
