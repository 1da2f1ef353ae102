"""A progress bar that also moves within a window, which can take most of a minute on a CPU."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from math import prod
from typing import Any

import torch
from torch import Tensor, nn
from tqdm import tqdm

from rvos_mm.models import ReferringDetector
from rvos_mm.structures import covering_windows

_FORMAT = '{l_bar}{bar}| {n:.1f}/{total} frames [{elapsed}<{remaining}]'
_SMALLEST_PROBE = 96


@contextmanager
def progress_bar(
    model: ReferringDetector, groups: Sequence[Sequence[str]], length: int, size: Sequence[int]
) -> Iterator[None]:
    """Show how much of the arithmetic for ``length`` frames of ``size`` the model has done.

    How much there is to do is measured first, on one blank frame of half the size.
    """
    probe = [min(side, max(side // 2, _SMALLEST_PROBE)) for side in size]
    layers = set(model.modules()) - set(model.text_encoder.modules())
    of_all: list[int] = []
    of_backbone: list[int] = []
    with _counting(layers, of_all.append), _counting(model.backbone.modules(), of_backbone.append):
        model.forward_clip(torch.zeros(1, 3, *probe), groups)
    # The frames that the last window borrows pass through the backbone a second time.
    options = model.test_cfg
    *_, (_, borrowed) = covering_windows(range(length), options.window, options.shortest_window)
    products = (length * sum(of_all) + borrowed * sum(of_backbone)) * prod(size) / prod(probe)
    frames_per_product = length / max(products, 1)

    bar = tqdm(desc='Segmenting', total=length, bar_format=_FORMAT, miniters=0, smoothing=0)

    def advance(done: int) -> None:
        bar.update(min(done * frames_per_product, length - bar.n))

    with bar, _counting(layers, advance):
        yield
        bar.update(length - bar.n)


@contextmanager
def _counting(layers: Iterable[nn.Module], count: Callable[[int], object]) -> Iterator[None]:
    """Call ``count`` with the number of products that a layer computes, whenever it runs."""

    def hook(layer: Any, inputs: Any, output: Tensor) -> None:
        count(output.numel() * layer.weight[0].numel())

    with ExitStack() as hooks:
        for layer in layers:
            if isinstance(layer, nn.Linear | nn.Conv2d | nn.Conv3d):
                hooks.enter_context(layer.register_forward_hook(hook))
        yield
