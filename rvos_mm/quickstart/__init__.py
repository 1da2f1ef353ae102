"""What the small models on generated shapes need besides the Runner."""

from .backbone import pretrain_backbone
from .labelled_clips import LabelledClips
from .look_alikes import look_alike_scores
from .overlay import save_overlay
from .preparation import is_prepared, prepare

__all__ = [
    'LabelledClips',
    'is_prepared',
    'look_alike_scores',
    'prepare',
    'pretrain_backbone',
    'save_overlay',
]
