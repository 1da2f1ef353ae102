from .fpn_decoder import FPNMaskDecoder
from .query_heads import KernelHead, ReferenceHead
from .stacked_decoder import StackedMaskDecoder

__all__ = ['FPNMaskDecoder', 'KernelHead', 'ReferenceHead', 'StackedMaskDecoder']
