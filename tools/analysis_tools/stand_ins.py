"""Inputs of real size for the benchmarks, which need neither a dataset nor a network."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
from mmengine.config import Config
from mmengine.dataset import pseudo_collate
from PIL import Image
from tokenizers import Tokenizer, models, pre_tokenizers
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import PreTrainedTokenizerFast, RobertaConfig, RobertaModel

from rvos_mm.datasets import Clip, ClipPipeline, PackClip
from rvos_mm.datasets.clip import visibility
from rvos_mm.structures import Expression

SENTENCES = [
    'a brown dog running on the grass',
    'the man in a red shirt who is riding a bicycle',
    'a white car',
    'the second child from the left side',
]


def random_frames(length: int, height: int, width: int) -> np.ndarray:
    """Blocks of colour, whose masks are less ragged than those of noise."""
    blocks = np.random.default_rng(0).integers(256, size=(length, 9, 16, 3), dtype=np.uint8)
    rows, columns = np.arange(height) * 9 // height, np.arange(width) * 16 // width
    return blocks.take(rows, axis=1).take(columns, axis=2)


def training_batch(sentence: str, length: int, height: int, width: int) -> dict[str, Any]:
    """One clip with one expression and two objects, all of whose frames are supervised."""
    frames, keys = random_frames(length, height, width), list(range(length))
    masks = np.stack([frames[..., 0] > 200, frames[..., 0] < 50])
    expressions, visible = [Expression('0', sentence, (1,))], visibility(masks)
    clip = Clip('', frames, keys, [], expressions, [1, 2], masks, visible, (height, width))
    return pseudo_collate([ClipPipeline([PackClip()])(clip)])


def write_boxes(root: Path, length: int, size: Sequence[int], objects: int) -> None:
    """One video of moving boxes as a custom dataset, with a sentence for each box."""
    height, width = size
    for folder in ('videos', 'masks'):
        (root / folder / 'boxes').mkdir(parents=True)
    colours = np.random.default_rng(0).integers(256, size=3 * (objects + 1)).tolist()
    for number in range(length):
        labels = np.zeros((height, width), np.uint8)
        for index, rows in enumerate(np.array_split(labels, objects), start=1):
            left = (index * number) % (width // 2)
            rows[:, left : left + width // 4] = index
        (picture := Image.fromarray(labels)).putpalette(colours)
        picture.save(root / f'masks/boxes/{number:05}.png', compress_level=1)
        picture.convert('RGB').save(root / f'videos/boxes/{number:05}.jpg')
    table = [f'boxes,{index},box number {index}' for index in range(1, objects + 1)]
    for split in ('train', 'val'):
        (root / f'{split}.csv').write_text('\n'.join(['video,objects,expression', *table]))


@contextmanager
def random_language_model(config: Config) -> Iterator[None]:
    """Give ``config`` a random RoBERTa of full size, with one token for each word."""
    words = ['<unk>', '<pad>', *sorted(set(' '.join(SENTENCES).split()))]
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(words)}, '<unk>'))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    with TemporaryDirectory() as folder:
        fast = PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token='<pad>')
        fast.save_pretrained(folder)
        RobertaModel(RobertaConfig()).save_pretrained(folder)
        config.model.text_encoder.name = folder
        yield


@contextmanager
def plain_kernels() -> Iterator[None]:
    """Unfused attention, and deformable sampling without the CUDA op."""
    op = 'rvos_mm.models.layers.deformable_attention.has_cuda_op'
    with sdpa_kernel(SDPBackend.MATH), patch(op, return_value=False):
        yield
