"""Exported graphs."""

import re

import numpy as np
import pytest
import torch
from onnxruntime import InferenceSession

from rvos_mm.apis import RVOSInferencer, init_model
from rvos_mm.cli import main
from tests.helpers import REPOSITORY, save_checkpoint


@pytest.mark.parametrize(
    ('name', 'suffix'), [('mttr', 'pt2'), ('ftea', 'onnx'), ('referformer', 'pt2'), ('neg', 'onnx')]
)
def test_an_exported_graph_equals_forward_clip(
    name, suffix, tiny_config, tiny_pairs_config, tmp_path
):
    config = tiny_config if name in ('mttr', 'ftea') else tiny_pairs_config(name)
    if name == 'mttr':
        config.model.mask_decoder = dict(
            type='FPNMaskDecoder', embed_dims=64, skip_channels=(48, 24)
        )
    checkpoint, out = save_checkpoint(config, tmp_path / 'w.pth'), tmp_path / f'model.{suffix}'
    main(['export', str(checkpoint), str(out), '--clip', '3', '40', '56', '--texts', '2'])

    model = init_model(None, checkpoint, 'cpu')
    frames, texts = torch.randn(3, 3, 40, 56), ['the blue square moving up', 'white']
    tokens = model.text_encoder.tokenizer(
        texts, padding='max_length', max_length=32, return_tensors='pt'
    )
    inputs = dict(frames=frames, input_ids=tokens.input_ids, attention_mask=tokens.attention_mask)
    with torch.no_grad():
        if suffix == 'pt2':
            outputs = torch.export.load(out).module()(*inputs.values())
        else:
            outputs = InferenceSession(out).run(None, {k: x.numpy() for k, x in inputs.items()})
        for ours, expected in zip(outputs, model.forward_clip(frames, texts), strict=True):
            assert (torch.as_tensor(ours) - expected).abs().max() <= 1e-4 * expected.abs().max()


def test_the_manuals_example_gives_the_inferencers_masks(
    tiny_checkpoint, tiny_language_model, shapes_root, tmp_path
):
    main(
        ['export', str(tiny_checkpoint), out := str(tmp_path / 'm.onnx'), '--clip', '8', '64', '64']
    )
    page = (REPOSITORY / 'docs/weights.md').read_text()
    exec(re.search(r'# run_exported.py\n(.*?)```', page, re.DOTALL)[1], example := {})
    video = shapes_root / 'Release/clips320H/test00000.mp4'
    masks = example['segment'](out, tiny_language_model, video, 'The red circle')
    (expected,) = RVOSInferencer(checkpoint=tiny_checkpoint)(video, ['The red circle'])
    assert 0 < masks.mean() < 1
    assert np.mean(masks != expected.masks[:]) < 1e-3
