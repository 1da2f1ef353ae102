"""The way from a clip to a model's inputs, through our transforms, stock ones and a user's own."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from typing import Any

import numpy as np
from mmcv.transforms import Compose, RandomApply, RandomChoice, TransformBroadcaster

from rvos_mm.errors import ConfigError
from rvos_mm.registry import TRANSFORMS, build_part

from .adapters import stock
from .adapters.broadcast import EachFrame, check_mapping
from .adapters.guards import GuardedImageTransform, GuardedTransform, name_of, not_for_testing
from .adapters.trial import try_out
from .clip import Clip, Results
from .transforms import PackClip, ResizeClip

Transform = Callable[[Results], Any]


class ClipPipeline:
    """Runs a config's transforms on a clip, and refuses those that would spoil it.

    Args:
        steps: Transforms or their configs, ending with ``PackClip``. With none, a clip is
            returned as it is.
        test_mode: The model's masks will be stretched over the original frames, so the transforms
            may only scale or recolour whole frames, and never at random.
    """

    def __init__(self, steps: Sequence[Any], test_mode: bool = False) -> None:
        self.test_mode = test_mode
        built = [_build(step) for step in steps]
        packing = [built.pop()] if built and isinstance(built[-1], PackClip) else []
        self.steps = Compose([self._for_clips(step) for step in built] + packing)

    def __call__(self, clip: Clip) -> Any:
        """``inputs`` and ``data_samples``, or None if a transform rejects the clip."""
        return self.steps(clip.as_results()) if self.steps.transforms else clip

    def _for_clips(self, step: Any) -> Transform:
        """Make ``step`` a transform of a clip's dict."""
        if _is_ours(step):
            self._check_ours(step)
            return step
        if _is_container(step):
            return self._with_members(step, self._for_clips)

        members = _innermost(step)
        name = ', '.join(map(name_of, members))
        adapted: Transform
        if type(step) is TransformBroadcaster:
            check_mapping(step)
            adapted = self._broadcast(step.transforms, step.share_random_params, name)
        elif stock.takes_clips(step):
            adapted = GuardedTransform(stock.repaired(step))
        elif stock.is_stock(step):
            adapted = self._broadcast(step, share_random_params=True, name=name)
        else:
            adapted = GuardedTransform(step)
        if self.test_mode or not all(map(stock.is_stock, members)):
            try_out(adapted, name, self.test_mode)
        return adapted

    def _broadcast(self, step: Transform, share_random_params: bool, name: str) -> Transform:
        # Testing has no draws to share. It pickles a used pipeline, which mmcv's sharing prevents.
        return EachFrame(self._for_frames(step), share_random_params and not self.test_mode, name)

    def _for_frames(self, step: Transform) -> Transform:
        """Make ``step`` a transform of one frame's dict."""
        if _is_container(step):
            return self._with_members(step, self._for_frames)
        if _is_ours(step) or stock.takes_clips(step) or type(step) is TransformBroadcaster:
            raise ConfigError(
                f'{name_of(step)} takes a whole clip. Move it out of the TransformBroadcaster.'
            )
        if stock.is_stock(step):
            return stock.ImageTransform(step, self.test_mode)
        return GuardedImageTransform(stock.repaired(step))

    def _with_members(self, container: Any, adapt: Callable[[Transform], Transform]) -> Transform:
        """A copy of one of mmcv's containers, whose transforms are adapted."""
        if self.test_mode and type(container) is not Compose:
            raise not_for_testing(name_of(container), 'is random')
        container, members = copy(container), container.transforms
        if isinstance(members, Compose):
            container.transforms = adapt(members)
        else:
            container.transforms = [adapt(member) for member in members]
        return stock.repaired(container)

    def _check_ours(self, step: Transform) -> None:
        if isinstance(step, PackClip):
            raise ConfigError(
                'PackClip must be the last step of its pipeline, and must appear only once.'
            )
        if isinstance(step, ResizeClip):
            if self.test_mode and np.unique(step.short_side).size > 1:
                raise ConfigError(
                    f'ResizeClip would draw one of the sizes {step.short_side} at random. '
                    'For testing, give it one short_side.'
                )
            if not self.test_mode and not step.with_masks:
                raise ConfigError(
                    'ResizeClip with with_masks=False would resize the frames without their '
                    'masks. Remove that setting, or give the dataset test_mode=True.'
                )
        elif self.test_mode:
            raise not_for_testing(name_of(step), 'is meant for training')


def _build(step: Any) -> Transform:
    if callable(step):
        return step
    if not isinstance(step, Mapping) or 'type' not in step:
        raise ConfigError(f"A pipeline's step must be a dict with a type, but one is {step!r}.")
    try:
        return build_part(TRANSFORMS, step)
    except KeyError as error:
        cause = str(error.args[0]).partition('. Please')[0]
        raise ConfigError(
            f'The transform {step["type"]} cannot be built: {cause}. Name a transform of mmdet or '
            "mmaction2 with its library, as in 'mmdet.Rotate', and give _scope_='mmdet' to one "
            'that builds others of mmdet. List the module of your own in custom_imports.'
        ) from error
    except (AssertionError, ImportError, RuntimeError, TypeError, ValueError) as error:
        raise ConfigError(f'The transform {dict(step)} cannot be built: {error!r}') from error


def _is_ours(step: Transform) -> bool:
    return type(step).__module__.startswith('rvos_mm.')


def _is_container(step: Transform) -> bool:
    return stock.is_stock(step) and isinstance(step, Compose | RandomApply | RandomChoice)


def _innermost(step: Transform) -> list[Transform]:
    if stock.is_stock(step) and isinstance(step, Iterable):
        return [each for member in step for each in _innermost(member)]
    return [step]
