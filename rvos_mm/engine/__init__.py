"""What mmengine's Runner and hooks lack."""

from .optimizer_constructor import SkipFrozenConstructor
from .overlay_hook import OverlayHook
from .report_hook import ReportHook
from .runner import RVOSRunner
from .submission_loop import ScoreOrSubmitLoop

__all__ = ['OverlayHook', 'RVOSRunner', 'ReportHook', 'ScoreOrSubmitLoop', 'SkipFrozenConstructor']
