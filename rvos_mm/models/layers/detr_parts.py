"""The parts and settings that all our DETR-style layers share."""

from typing import Any

from mmcv.cnn.bricks.transformer import FFN, MultiheadAttention
from torch import Tensor, nn

from .pieces import in_pieces
from .pixel_linear import use_pixel_linears


class PixelFFN(FFN):
    """mmcv's FFN for so many tokens that its hidden layer is neither held at once nor stored."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        use_pixel_linears(self)

    def forward(self, x: Tensor) -> Tensor:
        tokens, width = x.flatten(0, -2), self.feedforward_channels
        return in_pieces(super().forward, tokens, row_size=width, recompute='if large').view(
            x.shape
        )


def use_fused_attention(module: nn.Module) -> None:
    """mmcv asks torch for the attention weights and drops them, which rules out fused kernels."""
    for each in module.modules():
        if isinstance(each, MultiheadAttention):
            each.attn.register_forward_pre_hook(_without_weights, with_kwargs=True)


def _without_weights(module: nn.Module, args: Any, kwargs: dict[str, Any]) -> tuple[Any, Any]:
    return args, {**kwargs, 'need_weights': False}


def attention_config(embed_dims: int, num_heads: int, dropout: float) -> dict[str, Any]:
    """For mmcv's ``MultiheadAttention``, whose own ``dropout`` argument alters a shared default."""
    residual_dropout = dict(type='Dropout', drop_prob=dropout)
    return dict(
        embed_dims=embed_dims,
        num_heads=num_heads,
        attn_drop=dropout,
        dropout_layer=residual_dropout,
    )


def ffn_config(embed_dims: int, feedforward_channels: int, dropout: float) -> dict[str, Any]:
    """For mmcv's ``FFN``."""
    return dict(embed_dims=embed_dims, feedforward_channels=feedforward_channels, ffn_drop=dropout)


def xavier_init_matrices(*modules: nn.Module) -> None:
    for module in modules:
        for parameter in module.parameters():
            if parameter.dim() > 1:
                nn.init.xavier_uniform_(parameter)
