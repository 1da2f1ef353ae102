from .multimodal_transformer import MultimodalTransformer
from .stacked_transformer import StackedAttention, StackedFFN, StackedTransformer

__all__ = ['MultimodalTransformer', 'StackedAttention', 'StackedFFN', 'StackedTransformer']
