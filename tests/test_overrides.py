import sys

import pytest

from rvos_mm.cli import main
from rvos_mm.config import load_config
from rvos_mm.errors import ConfigError


@pytest.mark.parametrize('name', ['ftea_swin-t_a2d', 'mttr_swin-t_custom', 'ftea_tiny_shapes'])
def test_data_root_moves_the_datasets(name):
    config = load_config(name, {'data_root': 'elsewhere'})
    assert config.train_dataloader.dataset.data_root == 'elsewhere'
    assert config.test_dataloader.dataset.data_root == 'elsewhere'


def test_data_root_moves_only_the_dataset_that_the_command_reads():
    config = load_config('referformer_r50_davis17', {'data_root': 'davis'}, stages=['test'])
    assert config.test_dataloader.dataset.data_root == 'davis'
    assert config.train_dataloader.dataset.data_root.endswith('ref-youtube-vos')
    with pytest.raises(
        ConfigError, match=r'reads 2.*train_dataloader.dataset.datasets.3.data_root'
    ):
        load_config('referformer_r50_ytvos_joint', {'data_root': 'x'}, stages=['train'])


@pytest.mark.parametrize(
    ('key', 'message'),
    [
        ('epochs', r'only a variable of the config file. Did you mean train_cfg.max_epochs'),
        ('lr', r'lr is not a setting. Did you mean optim_wrapper.optimizer.lr'),
        ('modle.test_cfg.window', r'Did you mean model\?'),
        ('param_scheduler.end', r'list of 2.*param_scheduler.0.end'),
        ('param_scheduler.2.end', r'list of 2'),
        ('train_cfg.max_epochs.value', r'Set train_cfg.max_epochs as a whole'),
    ],
)
def test_an_override_that_cannot_take_effect_is_refused_by_name(key, message):
    with pytest.raises(ConfigError, match=message):
        load_config('ftea_tiny_shapes', {key: 1})


def test_overridden_imports_are_imported(tmp_path, monkeypatch):
    (tmp_path / 'a_plug_in.py').touch()
    monkeypatch.syspath_prepend(tmp_path)
    load_config('ftea_tiny_shapes', {'custom_imports.imports': ['a_plug_in']})
    assert sys.modules.pop('a_plug_in')


@pytest.mark.parametrize(
    ('option', 'message'),
    [('train_cfg.max_epoch=1', "'max_epoch'"), ('train_cfg.type=Lop', 'Lop is not in the')],
)
def test_a_misspelt_setting_is_one_line(tiny_config_file, option, message):
    with pytest.raises(SystemExit, match=rf'^Error: [^\n]*{message}[^\n]*$'):
        main(['train', tiny_config_file, '--cfg-options', option])
