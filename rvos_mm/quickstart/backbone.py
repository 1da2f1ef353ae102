"""A stand-in for Kinetics: a small Video Swin learns the colour, shape and motion of each cell.

From a random start, seeing motion is of no use to a small detector until it knows the words, nor
are the words until it sees motion, and it learns neither.
"""

from collections.abc import Mapping
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from rvos_mm.registry import MODELS, build_part

from .labelled_clips import CLASSES, LabelledClips, cell_shares
from .training import minimise

CLIPS_PER_STEP = 8


def pretrain_backbone(config: Mapping[str, Any], clips: LabelledClips, steps: int) -> nn.Module:
    """Build the Video Swin of ``config``, and train it to classify the cells of all its maps."""
    torch.manual_seed(0)
    backbone = build_part(MODELS, {**config, 'pretrained': None, 'frozen_stages': -1})
    for stage in backbone.layers[:2]:
        _attend_to_both_frames(stage.blocks[0].attn)
    widths = [backbone.embed_dims * 2**stage for stage in backbone.out_indices]
    classifiers = nn.ModuleList(
        nn.Sequential(nn.LayerNorm(width), nn.Linear(width, sum(CLASSES))) for width in widths
    )

    def loss() -> Tensor:
        frames, labels = clips.batch(CLIPS_PER_STEP)
        levels = zip(classifiers, backbone(frames), strict=True)
        logits = [classifier(cells.movedim(1, -1)) for classifier, cells in levels]
        return torch.stack([_cell_loss(each, labels) for each in logits]).sum()

    minimise(loss, [backbone, classifiers], steps, 'Pre-training the backbone')
    backbone.eval()
    return backbone


def _cell_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """The summed cross-entropies of ``logits`` (B, T, h, w, all classes)."""
    pairs = zip(logits.split(CLASSES, dim=-1), cell_shares(labels, logits.shape[2]), strict=True)
    losses = [F.cross_entropy(ours.flatten(0, -2), true.flatten(0, -2)) for ours, true in pairs]
    return torch.stack(losses).sum()


def _attend_to_both_frames(attention: Any) -> None:
    """Start two heads at a token's own place: one in the earlier frame, and one in the later.

    Motion shows only in their difference, which attention that starts uniform takes long to find.
    """
    frames, rows, columns = attention.window_size
    table = attention.relative_position_bias_table.data
    offsets = table.view(2 * frames - 1, 2 * rows - 1, 2 * columns - 1, -1)
    in_place = offsets[:, rows - 1, columns - 1]
    in_place[frames - 1, :2] = 5  # the token itself, where there is no such frame
    in_place[frames, 0] = in_place[frames - 2, 1] = 10
