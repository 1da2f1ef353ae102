"""Parts that give a run the troubles of real ones. Configs name this module in custom_imports."""

import os
import signal
from pathlib import Path

from mmengine.fileio import LocalBackend
from mmengine.hooks import Hook

from rvos_mm.registry import HOOKS, TRANSFORMS


@HOOKS.register_module()
class DieWhileSaving(Hook):
    """Sends SIGKILL to the saving process when half of the checkpoint ``name`` is written."""

    def __init__(self, name):
        self.name = name

    def before_train(self, runner):
        put = LocalBackend.put

        def put_half(backend, content, path):
            if not Path(path).name.startswith(self.name):
                return put(backend, content, path)
            put(backend, content[: len(content) // 2], path)
            os.kill(os.getpid(), signal.SIGKILL)

        LocalBackend.put = put_half


@TRANSFORMS.register_module()
class HideInSomeVideos:
    """Removes all objects from the first frame of videos whose names end in an even digit."""

    def __call__(self, results):
        if results['video_id'][-1] in '02468':
            results['gt_masks'][:, 0] = False
        return results
