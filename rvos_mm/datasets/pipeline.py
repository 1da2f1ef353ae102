"""The way from a clip to a model's inputs."""

from collections.abc import Sequence
from typing import Any

from mmengine.dataset import Compose

from rvos_mm.registry import TRANSFORMS, build_part

from .clip import Clip


class ClipPipeline:
    """Runs a config's transforms on a clip.

    Args:
        steps: Transforms or their configs, ending with ``PackClip``.
        test_mode: Whether the model's masks will be laid over the original frames.
    """

    def __init__(self, steps: Sequence[Any], test_mode: bool = False) -> None:
        self.test_mode = test_mode
        self.steps = Compose([s if callable(s) else build_part(TRANSFORMS, s) for s in steps])

    def __call__(self, clip: Clip) -> dict[str, Any] | None:
        """``inputs`` and ``data_samples``, or None if a transform rejects the clip."""
        return self.steps(clip)
