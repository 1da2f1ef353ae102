"""Settings and initialisation that all our DETR-style layers share."""

from typing import Any

from torch import nn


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
