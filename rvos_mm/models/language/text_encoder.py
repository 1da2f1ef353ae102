"""Sentences to word features, through a pretrained Hugging Face encoder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from mmengine.model import BaseModule
from torch import nn
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging as transformers_logging

from rvos_mm.errors import CheckpointError, DataError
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
    """

    def __init__(
        self,
        name: str = 'FacebookAI/roberta-base',
        embed_dims: int = 256,
        frozen: bool = True,
        dropout: float = 0.1,
    ) -> None:
        super().__init__()
        self.tokenizer, self.language_model = _load_pretrained(name)
        self.language_model.requires_grad_(not frozen).train()
        self.projection = nn.Linear(self.language_model.config.hidden_size, embed_dims)
        self.norm = nn.LayerNorm(embed_dims, eps=1e-12)
        self.dropout = nn.Dropout(dropout)

    def init_weights(self) -> None:
        """Do nothing: mmengine's default would have the language model initialise itself."""

    def forward(self, texts: Sequence[str]) -> TextFeatures:
        """Encode E sentences, lower-cased and with their white space collapsed."""
        texts = [' '.join(text.lower().split()) for text in texts]
        if not all(texts):
            raise DataError(f'Expression {texts.index("") + 1} of {len(texts)} is empty.')
        tokens = self.tokenizer(texts, padding=True, return_tensors='pt', verbose=False)
        if (length := tokens.input_ids.shape[1]) > self.tokenizer.model_max_length:
            longest = texts[int(tokens.attention_mask.sum(dim=1).argmax())]
            raise DataError(
                f'The expression "{longest[:40]}..." has {length} tokens, but the text encoder '
                f'takes at most {self.tokenizer.model_max_length}.'
            )
        tokens = tokens.to(self.projection.weight.device)
        words = self.language_model(**tokens).last_hidden_state
        words = self.dropout(self.norm(self.projection(words)))
        return TextFeatures(words, padding_mask=tokens.attention_mask == 0)


def _load_pretrained(name: str) -> tuple[Any, nn.Module]:
    """The tokenizer, and the model in float32 without its pooler."""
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
    model.pooler = None
    return tokenizer, model


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    """Hide the alarming report on the pooler and the language-modelling head, both unused."""
    verbosity = transformers_logging.get_verbosity()
    transformers_logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers_logging.set_verbosity(verbosity)
