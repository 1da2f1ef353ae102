"""SAM 2 as a second stage: the model says which object is meant, and SAM 2 where its edges are."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from PIL import Image
from pycocotools import mask as coco_mask
from tqdm import tqdm

from rvos_mm.errors import ConfigError
from rvos_mm.masks.tracks import RLE, MaskTrack, Segmentation, encode_masks
from rvos_mm.registry import TASK_UTILS
from rvos_mm.video import Footage

from .choosing import choose_anchors
from .overlap import iou
from .sam2 import SAM2
from .shots import find_cuts, split_shots
from .trust import runs, trusted_frames
from .window import Track, Window

DEFAULT_SAM = 'facebook/sam2.1-hiera-tiny'
MODEL_VOTE = 2.0  # in SAM 2's logits, on a frame where the two masks are the same
SIZE_STEP = 32  # the image encoder's coarsest stride
RUNS_NAMED = 5
BAR = 'Refining: {l_bar}{bar}| {n:.0f}/{total} frames [{elapsed}<{remaining}]'


@TASK_UTILS.register_module()
class SAM2Refiner:
    """Replaces a model's masks by SAM 2's track of the things that they mean.

    Where that track cannot be trusted, the model's masks stay, and each object's
    ``notes['SAM2Refiner']`` says where. docs/refinement.md describes the method.

    Args:
        name: A SAM 2 model on Hugging Face, or a folder that holds one.
        size: The side of the square that SAM 2 sees. By default 512 on the CPU, else 1024.
        num_memories: How many masks tracking attends to. By default 3 on the CPU, else 7.
        window: The most frames that are refined together. It bounds the memory.
    """

    caveat = 'refined by SAM 2'

    def __init__(
        self,
        name: str = DEFAULT_SAM,
        size: int | None = None,
        num_memories: int | None = None,
        window: int = 100,
    ) -> None:
        for setting, value in dict(size=size, num_memories=num_memories, window=window).items():
            if value is not None and not (isinstance(value, int) and value > 0):
                raise ConfigError(f'SAM2Refiner needs a {setting} above 0, not {value!r}.')
        if size and size % SIZE_STEP:
            raise ConfigError(
                f'SAM2Refiner needs a size that is a multiple of {SIZE_STEP}, not {size}.'
            )
        self.name, self.size, self.num_memories, self.window = name, size, num_memories, window
        self.device = torch.device('cpu')

    def to(self, device: torch.device | str) -> 'SAM2Refiner':
        """Load SAM 2 onto a device, so that a failed download shows before any other work."""
        if torch.device(device) != self.device:
            self.device = torch.device(device)
            vars(self).pop('sam', None)
        self.sam  # noqa: B018
        return self

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments, with the defaults for this device filled in."""
        size, num_memories = (512, 3) if self.device.type == 'cpu' else (1024, 7)
        return dict(
            name=self.name,
            size=self.size or size,
            num_memories=self.num_memories or num_memories,
            window=self.window,
        )

    @cached_property
    def sam(self) -> SAM2:
        settings = self.settings
        return SAM2(self.name, settings['size'], settings['num_memories'], self.device)

    def __call__(
        self, objects: Sequence[Segmentation], frames: Footage, progress: bool = False
    ) -> list[Segmentation]:
        """Refine all ``objects`` of a video, whose masks are on these ``frames``."""
        refined: list[list[RLE | None]] = [[] for _ in objects]
        cuts = find_cuts(frame.pixels for frame in frames)
        with tqdm(total=len(frames), disable=not progress, bar_format=BAR, miniters=0) as bar:
            for span in split_shots(len(frames), cuts, self.window):
                tracks = [MaskTrack(each.masks.rles[span.start : span.stop]) for each in objects]
                results = self._refine_window(tracks, frames.select(span), bar)
                for so_far, result in zip(refined, results, strict=True):
                    so_far += result
                bar.update(span.stop - bar.n)
        return [_with_masks(each, rles) for each, rles in zip(objects, refined, strict=True)]

    def _refine_window(
        self, tracks: Sequence[MaskTrack], frames: Footage, bar: tqdm
    ) -> list[list[RLE | None]]:
        if not any(coco_mask.area(rle) for track in tracks for rle in track.rles):
            return [[None] * len(frames) for _ in tracks]
        end, features = bar.n + len(frames), []
        for frame in frames:
            features.append(self.sam.encode(frame.pixels))
            bar.update(1 / 2)
        step = 1 / 3 / len(tracks)  # an estimate: how many things there are is not known yet
        window = Window(self.sam, features, lambda: bar.update(min(step, end - bar.n)))
        return [_refine_track(window, track) for track in tracks]


def _refine_track(window: Window, masks: MaskTrack) -> list[RLE | None]:
    """Each frame's new mask, or None where the model's stays."""
    grid = (window.sam.grid, window.sam.grid)
    coarse = np.stack([_resize(mask, grid, Image.Resampling.BOX) for mask in masks])
    if not (anchors := choose_anchors(window, coarse)):
        return [None] * len(masks)
    track = Track.united([window.follow(anchor, range(len(window))) for anchor in anchors])
    votes = MODEL_VOTE * iou(track.masks, coarse)
    return [
        _render(track.logits[frame], masks[frame], votes[frame]) if trusted else None
        for frame, trusted in enumerate(trusted_frames(window, track, coarse))
    ]


def _render(logits: np.ndarray, mask: np.ndarray, vote: float) -> RLE:
    """SAM 2's ``logits`` at the size of the model's ``mask``, which settles the doubtful pixels."""
    logits = _resize(logits, mask.shape, Image.Resampling.BILINEAR)
    return encode_masks([np.where(mask, logits > -vote, logits > vote)])[0]


def _resize(array: np.ndarray, size: tuple[int, ...], method: Image.Resampling) -> np.ndarray:
    height, width = size
    return np.asarray(Image.fromarray(array.astype(np.float32)).resize((width, height), method))


def _with_masks(found: Segmentation, refined: Sequence[RLE | None]) -> Segmentation:
    """``found`` with the refined masks, and a note on the frames that keep the model's."""
    pairs = list(zip(refined, found.masks.rles, strict=True))
    kept = np.array([new is None and coco_mask.area(old) > 0 for new, old in pairs])
    note: dict[str, Any] = dict(
        refined_frames=sum(new is not None for new in refined),
        kept_frames=[[run.start, run.stop - 1] for run in runs(kept)],
    )
    note['summary'] = _summary(len(refined), **note)
    masks = MaskTrack([new or old for new, old in pairs])
    return replace(found, masks=masks, notes=found.notes | {SAM2Refiner.__name__: note})


def _summary(length: int, refined_frames: int, kept_frames: Sequence[Sequence[int]]) -> str:
    if not refined_frames:
        if kept_frames:
            return "SAM 2 could not follow this object reliably, so the model's masks are kept."
        return 'The model found no mask, so SAM 2 had nothing to refine.'
    summary = f'SAM 2 refined {refined_frames} of {length} frames'
    if not kept_frames:
        return f'{summary}.'
    named = [f'{a}' if a == b else f'{a}-{b}' for a, b in kept_frames[:RUNS_NAMED]]
    places = ', '.join(named) + (' and more' if kept_frames[RUNS_NAMED:] else '')
    return f"{summary}; its track was unreliable at {places}, where the model's masks are kept."
