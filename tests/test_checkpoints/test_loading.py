from pathlib import Path

import pytest
import torch

from rvos_mm.apis import init_model
from rvos_mm.checkpoints import (
    loading,
    read_weights_file,
    same_network,
    stamp_checkpoint,
    trained_on_shapes,
)
from rvos_mm.cli import main
from rvos_mm.config import load_config
from rvos_mm.errors import CheckpointError
from tests.helpers import build_model, save_checkpoint


@pytest.fixture
def weights(tiny_config):
    return build_model(tiny_config).state_dict()


@pytest.fixture
def load(tiny_config, tmp_path):
    def save_and_load(content, **options):
        torch.save(content, tmp_path / 'weights.pth')
        return init_model(tiny_config, tmp_path / 'weights.pth', 'cpu', options)

    return save_and_load


@pytest.mark.parametrize(
    ('kind', 'key'),
    [('missing', 'reference_head.bias'), ('misshapen', 'reference_head.bias'), ('extra', 'spare')],
)
def test_a_mismatch_is_an_error_unless_the_config_expects_it(weights, load, kind, key):
    weights[key] = torch.ones(7)
    if kind == 'missing':
        del weights[key]
    with pytest.raises(CheckpointError, match=rf'1 {kind} \(such as {key}'):
        load({'state_dict': weights})
    model = load({'state_dict': weights}, allow_mismatch={kind: [key]})
    assert torch.equal(model.reference_head.weight, weights['reference_head.weight'])


class TouchesAFile:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_file_that_would_run_code_is_refused(load, tmp_path):
    with pytest.raises(CheckpointError, match='could run code'):
        load({'state_dict': TouchesAFile(tmp_path / 'touched')})
    assert not (tmp_path / 'touched').exists()


def test_a_newer_format_asks_for_an_upgrade(weights, load):
    with pytest.raises(CheckpointError, match=r'format 99.*Upgrade'):
        load({'state_dict': weights, 'rvos_mm': {'format_version': 99}})


def test_a_truncated_file_is_named(tmp_path):
    path = tmp_path / 'cut.pth'
    torch.save({'a': torch.ones(100)}, path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(CheckpointError, match=r'cut.pth is damaged'):
        read_weights_file(path)


def test_without_a_checkpoint_there_is_a_warning_and_no_download(tiny_config):
    with pytest.warns(UserWarning, match='weights are random'):
        model = init_model(tiny_config, cfg_options={'model.backbone.pretrained': 'absent.pth'})
    assert not model.training


@pytest.mark.parametrize(
    ('key', 'value'),
    [
        ('model.mask_decoder.residual', 'after_norm'),
        ('model.transformer.num_heads', 2),
        ('model.text_encoder.sine_positions', True),
        ('model.data_preprocessor.std', [1.0, 1.0, 1.0]),
    ],
)
def test_a_setting_that_changes_the_function_but_no_shape_is_refused(tiny_checkpoint, key, value):
    with pytest.raises(CheckpointError, match=rf'another network.*allow_mismatch.settings={key}$'):
        init_model(None, tiny_checkpoint, 'cpu', {key: value})
    init_model(None, tiny_checkpoint, 'cpu', {key: value, 'allow_mismatch.settings': key})


def test_settings_of_training_may_differ_in_silence(tiny_config, tmp_path, monkeypatch):
    for module in (loading, same_network):
        monkeypatch.setattr(module, 'print_log', lambda message, **_: pytest.fail(message))
    tiny_config.moving_shapes = None
    options = {'transformer.dropout': 0.3, 'criterion.loss_ref.loss_weight': 1, 'type': 'MTTR'}
    checkpoint = save_checkpoint(tiny_config, tmp_path / 'run.pth')
    init_model(None, checkpoint, 'cpu', {f'model.{key}': x for key, x in options.items()})


def test_a_checkpoint_of_generated_shapes_says_so_also_once_converted(
    tiny_checkpoint, tmp_path, monkeypatch
):
    main(['convert', str(tiny_checkpoint), str(small := tmp_path / 'small.pth')])
    unmarked = torch.load(small)
    del unmarked['rvos_mm']['trained_on_shapes']  # as 0.1.0 published it
    torch.save(unmarked, tmp_path / 'old.pth')
    for path in (tiny_checkpoint, small, tmp_path / 'old.pth'):
        messages = []
        monkeypatch.setattr(loading, 'print_log', lambda text, to=messages, **_: to.append(text))
        assert 'generated shapes' in init_model(None, path, 'cpu').recipe
        assert [f'{path} was trained on generated shapes' in each for each in messages] == [True]


def test_any_recipe_that_trains_on_generated_data_marks_its_checkpoints(shapes_root, tmp_path):
    for root, is_generated in [(shapes_root, True), (tmp_path, False)]:
        checkpoint = dict(message_hub=dict(runtime_info={}))
        stamp_checkpoint(checkpoint, load_config('mttr_swin-t_a2d', {'data_root': str(root)}))
        assert trained_on_shapes(checkpoint, 'run.pth') == is_generated
