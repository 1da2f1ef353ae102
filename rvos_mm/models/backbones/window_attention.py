"""Video Swin's shifted-window attention on torch's fused kernels."""

from dataclasses import dataclass
from functools import lru_cache, partial
from math import prod

import torch
import torch.nn.functional as F
from mmaction.models.backbones.swin import WindowAttention3D, get_window_size, window_partition
from torch import Tensor

from rvos_mm.models.layers.pieces import in_pieces

Size3D = tuple[int, int, int]


@dataclass(frozen=True)
class WindowLayout:
    """Where the tokens of a clip go when it is padded, shifted and cut into windows.

    Only windows on the far border of a shifted axis need a mask, and all those on the same
    borders need the same one. So windows are sorted into at most 8 runs that share a mask.

    Attributes:
        tokens: (windows, n) the token at each place in each window. Padding has the index that
            follows the last token.
        places: (tokens,) each token's place in the flattened windows.
        run_lengths: The number of windows in each run.
        run_masks: (runs, n, n), -100 between tokens that the shift wrapped together, else 0.
    """

    tokens: Tensor
    places: Tensor
    run_lengths: list[int]
    run_masks: Tensor


@lru_cache(maxsize=32)
@torch.inference_mode(False)  # a layout cached while testing must also serve training
def window_layout(
    size: Size3D, window: Size3D, shift: Size3D, device: torch.device
) -> WindowLayout:
    window, shift = get_window_size(size, window, shift)
    num_tokens = prod(size)
    padded_size = [side + -side % step for side, step in zip(size, window, strict=True)]
    tokens = torch.full(padded_size, num_tokens)
    tokens[: size[0], : size[1], : size[2]] = torch.arange(num_tokens).view(size)
    tokens = tokens.roll([-offset for offset in shift], dims=(0, 1, 2))

    # One bit for each axis along which a token has wrapped round.
    regions = torch.zeros_like(tokens)
    for axis, offset in enumerate(shift):
        regions.narrow(axis, padded_size[axis] - offset, offset).add_(1 << axis)

    tokens, regions = (
        window_partition(grid[None, ..., None], window)[..., 0] for grid in (tokens, regions)
    )
    borders, order = regions[:, -1].sort(stable=True)
    tokens, regions = tokens[order], regions[order]
    run_lengths = borders.unique_consecutive(return_counts=True)[1]
    run_regions = regions[run_lengths.cumsum(0) - 1]
    return WindowLayout(
        tokens=tokens.to(device),
        places=tokens.flatten().argsort()[:num_tokens].to(device),
        run_lengths=run_lengths.tolist(),
        run_masks=(run_regions[:, :, None] != run_regions[:, None]).to(device) * -100.0,
    )


def window_attention(attention: WindowAttention3D, x: Tensor, layout: WindowLayout) -> Tensor:
    """Apply mmaction2's attention weights to ``x`` (B, T, h, w, C); the shape is kept."""
    batch, n, channels = len(x), layout.tokens.shape[1], x.shape[-1]
    # Padding is one zero token. It is attended to, as in the released models.
    padded = F.pad(x.flatten(1, 3), (0, 0, 0, 1))
    # A shrunken window takes the corner of the full window's index, as in the released models.
    index = attention.relative_position_index[:n, :n].flatten()
    bias = attention.relative_position_bias_table.T.index_select(1, index).view(1, -1, n, n)

    def attend(mask: Tensor, tokens: Tensor) -> Tensor:
        """Within some windows ``tokens`` (1, windows, n), for (B, windows, n, C)."""
        qkv = attention.qkv(padded.index_select(1, tokens.flatten()).view(-1, n, channels))
        query, key, value = qkv.unflatten(2, (3, attention.num_heads, -1)).permute(2, 0, 3, 1, 4)
        output = F.scaled_dot_product_attention(
            query,
            key,
            value,
            attn_mask=mask.to(query.dtype),
            dropout_p=attention.attn_drop.p if attention.training else 0.0,
            scale=attention.scale,
        )
        return output.transpose(1, 2).reshape(batch, -1, n, channels)

    runs = zip(layout.tokens[None].split(layout.run_lengths, dim=1), layout.run_masks, strict=True)
    size = batch * n * 3 * channels
    outputs = [
        in_pieces(partial(attend, bias + mask), tokens, row_size=size, dim=1, recompute='if large')
        for tokens, mask in runs
    ]
    attended = torch.cat(outputs, dim=1).flatten(1, 2).index_select(1, layout.places)
    return attention.proj_drop(attention.proj(attended)).view(x.shape)
