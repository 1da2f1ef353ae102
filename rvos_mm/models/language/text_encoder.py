"""Sentences to word features, through a pretrained Hugging Face encoder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from mmdet.models.layers import SinePositionalEncoding
from mmengine.model import BaseModule, initialize
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer
from transformers.modeling_layers import GradientCheckpointingLayer
from transformers.utils import logging as transformers_logging

from rvos_mm.errors import CheckpointError, ConfigError, DataError
from rvos_mm.models.init_cfg import split_init_cfg
from rvos_mm.registry import MODELS
from rvos_mm.structures import TextFeatures


@MODELS.register_module()
class TextEncoder(BaseModule):
    """A pretrained language model and a projection to the detector's width.

    Args:
        name: A model on the Hugging Face hub, or a local folder that holds one.
        embed_dims: The width C of the word features.
        frozen: Whether the language model gets no gradient. Its dropout stays on in training
            either way, as in MTTR.
        dropout: After the projection.
        use_pooler: Whether a sentence's feature is the pooler's output, or its words' mean.
            RoBERTa's pooler was never trained, so its random weights live in our checkpoints.
        sine_positions: Whether words have sine positions, or zeros.
        init_cfg: 'Pretrained' fills all weights. Other kinds leave the language model alone.
    """

    def __init__(
        self,
        name: str = 'FacebookAI/roberta-base',
        embed_dims: int = 256,
        frozen: bool = True,
        dropout: float = 0.1,
        use_pooler: bool = False,
        sine_positions: bool = False,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.tokenizer, self.language_model = _load_pretrained(name)
        if not use_pooler:
            self.language_model.pooler = None
        elif getattr(self.language_model, 'pooler', None) is None:
            raise ConfigError(f'{name!r} has no pooler. Set model.text_encoder.use_pooler=False.')
        self.language_model.requires_grad_(not frozen).train()
        self.projection = nn.Linear(self.language_model.config.hidden_size, embed_dims)
        self.norm = nn.LayerNorm(embed_dims, eps=1e-12)
        self.dropout = nn.Dropout(dropout)
        self.sine = SinePositionalEncoding(embed_dims, normalize=True) if sine_positions else None

    def init_weights(self) -> None:
        """mmengine's default would have the language model initialise itself."""
        drawn, loaded = split_init_cfg(self.init_cfg)
        initialize(nn.ModuleDict(dict(projection=self.projection, norm=self.norm)), drawn)
        initialize(self, loaded)

    def compile(self, **options: Any) -> None:
        for module in self.language_model.modules():
            if isinstance(module, GradientCheckpointingLayer):  # transformers' repeated layers
                module.compile(**options)

    def forward(self, texts: Sequence[str], as_written: bool = False) -> TextFeatures:
        """Encode E sentences; unless ``as_written``, in lower case with single spaces."""
        for number, text in enumerate(texts, start=1):
            if not text.strip():
                raise DataError(f'Expression {number} of {len(texts)} is empty.')
        texts = [text if as_written else ' '.join(text.lower().split()) for text in texts]
        tokens = self.tokenizer(texts, padding=True, return_tensors='pt', verbose=False)
        if (length := tokens.input_ids.shape[1]) > self.tokenizer.model_max_length:
            longest = texts[int(tokens.attention_mask.sum(dim=1).argmax())]
            raise DataError(
                f'The expression "{longest[:40]}..." has {length} tokens, but the text encoder '
                f'takes at most {self.tokenizer.model_max_length}.'
            )
        tokens = tokens.to(self.projection.weight.device)
        return self.encode_tokens(tokens.input_ids, tokens.attention_mask)

    def encode_tokens(self, input_ids: Tensor, attention_mask: Tensor) -> TextFeatures:
        """Encode the tokenizer's outputs, both (E, S)."""
        output = self.language_model(input_ids=input_ids, attention_mask=attention_mask)
        padding = attention_mask == 0
        words = self._project(output.last_hidden_state)
        if self.language_model.pooler is None:
            sentences = (words * ~padding[..., None]).sum(dim=1) / (~padding).sum(1, keepdim=True)
        else:
            sentences = self._project(output.pooler_output)
        if self.sine is None:
            positions = torch.zeros_like(words)
        else:  # a sentence is an image of one row, of which we keep the channels for x
            positions = self.sine(padding[:, None])[:, words.shape[-1] :, 0].mT
        return TextFeatures(words, positions, padding, sentences)

    def _project(self, features: Tensor) -> Tensor:
        return self.dropout(self.norm(self.projection(features)))


def _load_pretrained(name: str) -> tuple[Any, Any]:
    """The tokenizer, and the model in float32."""
    try:
        with _quiet_transformers():
            model, report = AutoModel.from_pretrained(
                name, dtype='float32', trust_remote_code=False, output_loading_info=True
            )
            tokenizer = AutoTokenizer.from_pretrained(
                name, padding_side='right', trust_remote_code=False
            )
    except (OSError, ValueError) as error:
        raise CheckpointError(
            f'Cannot load the text encoder {name!r}: {str(error).splitlines()[0]} '
            'Without a network, set model.text_encoder.name to a folder that holds it.'
        ) from error
    if missing := sorted(key for key in report['missing_keys'] if not key.startswith('pooler.')):
        raise CheckpointError(f'The text encoder {name!r} lacks weights, such as {missing[0]}.')
    return tokenizer, model


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    """Hide the alarming report on the pooler and the unused language-modelling head."""
    verbosity = transformers_logging.get_verbosity()
    transformers_logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers_logging.set_verbosity(verbosity)
