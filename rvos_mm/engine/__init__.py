"""What mmengine's Runner, loops and hooks lack."""

from .checkpoint_hook import CheckpointHook
from .early_stopping_hook import EarlyStoppingHook
from .optimizer_constructor import GroupingConstructor
from .overlay_hook import OverlayHook
from .report_hook import ReportHook
from .runner import RVOSRunner
from .submission_loop import ScoreOrSubmitLoop
from .train_loop import WholeBatchTrainLoop

__all__ = [
    'CheckpointHook',
    'EarlyStoppingHook',
    'GroupingConstructor',
    'OverlayHook',
    'RVOSRunner',
    'ReportHook',
    'ScoreOrSubmitLoop',
    'WholeBatchTrainLoop',
]
