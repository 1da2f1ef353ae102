"""Files with the released keys and shapes. Their values are checked in tests/test_parity.py."""

import json
import shutil

import gdown
import pytest
import torch
from transformers import AutoModel

from rvos_mm.apis import init_model
from rvos_mm.checkpoints import DEFAULT_WEIGHTS, loading
from rvos_mm.errors import CheckpointError


@pytest.fixture
def options(tiny_language_model):
    return {'model.text_encoder.name': tiny_language_model}


@pytest.fixture
def released(shared, tiny_language_model, tmp_path):
    """Writes a small file for a parity case: each tensor is one number, broadcast to its shape."""

    def write(case):
        manifest = json.loads((shared / f'parity/{case}.json').read_text())
        shapes = {key: shape for key, (shape, *_) in manifest['seeded'].items()}
        shapes |= {key: [392, 392] for key in manifest['window_indices']}
        weights = {key: torch.ones(1).expand(shape or 1) for key, shape in shapes.items()}
        text = AutoModel.from_pretrained(tiny_language_model).state_dict()
        has_pooler = any('.pooler.' in key for key in weights)
        for key, value in text.items():
            if has_pooler or not key.startswith('pooler.'):
                weights[manifest['text_prefix'] + key] = value
        for key in weights.keys() & {'resizer.fc.weight', 'transformer.txt_proj.fc.weight'}:
            weights[key] = weights[key][:, :16]
        torch.save({'model': weights}, path := tmp_path / 'released.pth')
        return path

    return write


def test_a_name_brings_its_recipe_and_is_converted_once(released, options, monkeypatch):
    file, calls, convert = released('referformer_vswin-t'), [], loading.convert_released
    monkeypatch.setattr(gdown, 'download', lambda output, **_: shutil.copy(file, output))
    monkeypatch.setattr(
        loading, 'convert_released', lambda *args: calls.append(1) or convert(*args)
    )
    model = init_model(None, DEFAULT_WEIGHTS, 'cpu', options)
    assert (model.recipe, len(calls), model.trained_on_shapes) == (DEFAULT_WEIGHTS, 1, False)
    assert model.class_head.layers[0].weight.eq(1).all()
    assert init_model(
        None, 'referformer_video-swin-t_a2d', 'cpu', options
    ).cfg.model.test_cfg.all_queries


def test_fteas_file_fits_its_jhmdb_config_and_not_the_papers_form(released, options):
    file = released('ftea_vswin-t')
    model = init_model('ftea_swin-t_jhmdb_authors', file, 'cpu', options)
    assert model.cfg.test_dataloader.dataset.type == 'JHMDBSentencesDataset'
    options['model.mask_decoder.output_kernel_size'] = 3
    refusal = 'residual was after_norm and is now .*ftea_swin-t_jhmdb_authors.py'
    with pytest.raises(CheckpointError, match=refusal):
        init_model('ftea_swin-t_jhmdb', file, 'cpu', options)


def test_referformers_file_starts_neg_but_refuses_other_heads(released, options):
    file = released('referformer_r50')
    assert init_model('neg_r50_ytvos', file, 'cpu', options).expression_fusion.untrained
    with pytest.raises(CheckpointError, match=r'early_fusion.num_heads was 8 and is now 4'):
        init_model(None, file, 'cpu', options | {'model.early_fusion.num_heads': 4})
