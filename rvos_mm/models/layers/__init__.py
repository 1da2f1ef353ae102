from .deformable_attention import DeformableAttention
from .deformable_transformer import DeformableTransformer
from .multimodal_transformer import MultimodalTransformer
from .stacked_transformer import StackedAttention, StackedFFN, StackedTransformer
from .text_attention import EarlyFusion

__all__ = [
    'DeformableAttention',
    'DeformableTransformer',
    'EarlyFusion',
    'MultimodalTransformer',
    'StackedAttention',
    'StackedFFN',
    'StackedTransformer',
]
