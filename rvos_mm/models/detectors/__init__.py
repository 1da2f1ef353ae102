from .base import ReferringDetector
from .mttr import FTEA, MTTR
from .referformer import NEG, ReferFormer

__all__ = ['FTEA', 'MTTR', 'NEG', 'ReferFormer', 'ReferringDetector']
