from .base import ReferringDetector
from .ftea import FTEA
from .mttr import MTTR
from .neg import NEG
from .referformer import ReferFormer

__all__ = ['FTEA', 'MTTR', 'NEG', 'ReferFormer', 'ReferringDetector']
