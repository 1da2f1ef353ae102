from .base import ReferringDetector
from .mttr import FTEA, MTTR

__all__ = ['FTEA', 'MTTR', 'ReferringDetector']
