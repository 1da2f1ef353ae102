"""Converted checkpoints, exported graphs and the list of models."""

import pytest
import torch
from onnxruntime import InferenceSession
from transformers import AutoModel, AutoTokenizer

from rvos_mm.apis import init_model
from rvos_mm.cli import main
from rvos_mm.errors import CheckpointError
from rvos_mm.shipped import shipped_configs
from tests.helpers import perturbed, save_checkpoint


@pytest.mark.parametrize('fine_tuned', [False, True])
def test_convert_keeps_every_weight_and_leaves_out_an_unchanged_language_model(
    tiny_pairs_config, tmp_path, fine_tuned
):
    config = tiny_pairs_config('neg')
    config.model.text_encoder.use_pooler = True
    checkpoint = torch.load(source := save_checkpoint(config, tmp_path / 'run.pth'))
    for key, value in checkpoint['state_dict'].items():
        if '.pooler.' in key or (fine_tuned and 'word_embeddings' in key):
            value += 1
    torch.save(checkpoint | dict(optimizer={}), source)
    main(['convert', str(source), str(small := tmp_path / 'small.pth')])

    assert set(torch.load(small)) == {'state_dict', 'rvos_mm'}
    assert any('word_embeddings' in key for key in torch.load(small)['state_dict']) == fine_tuned
    assert config.work_dir.encode() not in small.read_bytes()
    for given in (None, config):
        loaded = init_model(given, small, 'cpu').state_dict()
        torch.testing.assert_close(dict(loaded), dict(checkpoint['state_dict']), rtol=0, atol=0)
    with pytest.raises(SystemExit, match='exists already'):
        main(['convert', str(source), str(small)])


def test_a_converted_checkpoint_refuses_another_language_model(
    tiny_checkpoint, tiny_language_model, tmp_path
):
    main(['convert', str(tiny_checkpoint), str(small := tmp_path / 'small.pth')])
    perturbed(AutoModel.from_pretrained(tiny_language_model)).save_pretrained(tmp_path / 'other')
    AutoTokenizer.from_pretrained(tiny_language_model).save_pretrained(tmp_path / 'other')
    with pytest.raises(CheckpointError, match='needs the unchanged weights'):
        init_model(None, small, cfg_options={'model.text_encoder.name': str(tmp_path / 'other')})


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


def test_models_lists_every_config_once_and_marks_the_figures(capsys):
    main(['models', '--all'])
    lines = [line for line in capsys.readouterr().out.splitlines() if line.startswith('  ')]
    names = [line.split()[0] for line in lines if 'https' not in line]
    assert sorted(names) == sorted(shipped_configs())
    assert all("paper's" in line for line in lines if 'mAP' in line or 'J&F' in line)
