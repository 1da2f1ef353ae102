"""Each benchmark's files, read as distributed. Nothing here imports torch."""

from .a2d import A2Dre, A2DSentences
from .base import Benchmark, Video
from .custom import CustomVideos
from .davis import RefDAVIS16, RefDAVIS17
from .jhmdb import JHMDBSentences
from .refcoco import RefCOCO, RefCOCOg, RefCOCOPlus
from .youtube_vos import MeViS, RefYouTubeVOS

BENCHMARKS: dict[str, type[Benchmark]] = {
    'a2d': A2DSentences,
    'a2dre': A2Dre,
    'jhmdb': JHMDBSentences,
    'ytvos': RefYouTubeVOS,
    'davis16': RefDAVIS16,
    'davis17': RefDAVIS17,
    'mevis': MeViS,
    'refcoco': RefCOCO,
    'refcoco+': RefCOCOPlus,
    'refcocog': RefCOCOg,
    'custom': CustomVideos,
}

__all__ = ['BENCHMARKS', 'Benchmark', 'Video']
