from .expression_fusion import ChannelFusion, TokenConcat, TokenFusion
from .text_encoder import TextEncoder

__all__ = ['ChannelFusion', 'TextEncoder', 'TokenConcat', 'TokenFusion']
