import os
import shutil
from pathlib import Path

import pytest
import torch

from rvos_mm.cli import main
from rvos_mm.cli.runner_options import build_runner
from rvos_mm.config import load_config
from rvos_mm.engine import RVOSRunner
from rvos_mm.engine.work_dir import occupy
from rvos_mm.errors import ConfigError


@pytest.fixture
def train(tiny_config_file):
    def command(*arguments, epochs=1):
        options = ['--cfg-options', f'train_cfg.max_epochs={epochs}']
        main(['train', tiny_config_file, *options, *map(str, arguments)])

    return command


@pytest.fixture
def work_dir(tiny_config):
    return Path(tiny_config.work_dir)


def test_a_checkpoint_is_plain_data_with_a_version_and_its_config(train, work_dir):
    train()
    stamp = torch.load(work_dir / 'epoch_1.pth', weights_only=True)['rvos_mm']
    assert (stamp['format_version'], stamp['config']['model']['type']) == (1, 'FTEA')


def test_a_second_run_leaves_the_first_untouched(train, work_dir):
    train()
    before = {path: path.read_bytes() for path in work_dir.iterdir() if path.is_file()}
    with pytest.raises(SystemExit, match=r"another run's checkpoints.*--resume"):
        train(epochs=2)
    assert {path: path.read_bytes() for path in before} == before


def test_a_folder_in_use_is_refused(train, work_dir):
    with occupy(work_dir), pytest.raises(SystemExit, match='Another run is training'):
        train()


def test_a_moved_run_resumes_with_its_optimizer(train, work_dir, tmp_path):
    train('--resume')  # nothing to resume yet
    moved = shutil.move(work_dir, tmp_path / 'moved')
    train('--resume', '--work-dir', moved, epochs=2)
    checkpoint = torch.load(moved / 'epoch_2.pth')
    assert checkpoint['meta']['iter'] == checkpoint['optimizer']['state'][0]['step'] == 4


def test_resuming_refuses_a_changed_model_even_if_the_weights_fit(train):
    train()
    with pytest.raises(SystemExit, match=r'residual was before_norm and is now after_norm'):
        train('--resume', '--cfg-options', 'model.mask_decoder.residual=after_norm', epochs=2)


def test_load_from_starts_a_new_run_and_fetches_no_backbone(train, work_dir, tmp_path):
    train()
    options = [f'load_from={work_dir / "epoch_1.pth"}', 'model.backbone.pretrained=absent.pth']
    train('--work-dir', tmp_path / 'new', '--cfg-options', *options, 'optim_wrapper.optimizer.lr=0')
    first, second = (torch.load(folder / 'epoch_1.pth') for folder in (work_dir, tmp_path / 'new'))
    torch.testing.assert_close(second['state_dict'], first['state_dict'])


def test_another_models_checkpoint_is_refused_with_the_difference(
    train, work_dir, tiny_config_file
):
    train()
    command = ['test', tiny_config_file, str(work_dir / 'epoch_1.pth')]
    with pytest.raises(SystemExit, match=r'does not fit.*num_queries was 10 and is now 5'):
        main([*command, '--cfg-options', 'model.transformer.num_queries=5'])


def test_a_loader_workers_error_is_one_line(train, shapes_root, tmp_path):
    root = shutil.copytree(shapes_root, tmp_path / 'data')
    (root / 'Release/clips320H/train00001.mp4').write_text('x')
    options = [f'train_dataloader.dataset.data_root={root}', 'train_dataloader.num_workers=1']
    options.append('train_dataloader.timeout=60')
    with pytest.raises(SystemExit, match=r'^Error: \S+train00001.mp4 cannot be decoded[^\n]*$'):
        train('--cfg-options', *options)


def test_random_weights_are_never_scored(tiny_config):
    with pytest.raises(ConfigError, match='no weights'):
        RVOSRunner.from_cfg(tiny_config).test()


def test_a_test_set_is_in_test_mode_unless_it_says_otherwise(tiny_config):
    tiny_config.test_dataloader.dataset.pop('test_mode')
    assert build_runner(tiny_config).test_dataloader.dataset.test_mode


def test_precision_reaches_the_network(tiny_config_file, tiny_checkpoint):
    seen, options = set(), ['--cfg-options', 'test_dataloader.dataset.indices=1']

    def note_type(module, inputs, output):
        if type(module) is torch.nn.Linear:
            seen.add(output.dtype)

    with torch.nn.modules.module.register_module_forward_hook(note_type):
        main(['test', tiny_config_file, str(tiny_checkpoint), '--precision', 'bfloat16', *options])
    assert torch.bfloat16 in seen


def test_more_processes_than_gpus_are_refused(tiny_config, monkeypatch):
    monkeypatch.setenv('LOCAL_WORLD_SIZE', '2')
    monkeypatch.setattr(torch.cuda, 'device_count', lambda: 1)
    tiny_config.launcher = 'pytorch'
    with pytest.raises(ConfigError, match='2 processes need as many GPUs'):
        RVOSRunner.from_cfg(tiny_config)


def test_the_processes_wait_long_for_each_other_unless_the_config_says_otherwise(
    runner_with, monkeypatch
):
    timeouts = []

    def connect(backend, timeout):
        timeouts.append(timeout.total_seconds())
        raise ConnectionError

    monkeypatch.setattr(torch.distributed, 'init_process_group', connect)
    monkeypatch.setattr(os, 'environ', dict(os.environ, RANK='0', LOCAL_RANK='0'))
    for overrides in ({}, dict(env_cfg__dist_cfg__timeout=5)):
        with pytest.raises(ConnectionError):
            runner_with(launcher='pytorch', **overrides)
    assert timeouts == [24 * 60 * 60, 5]


def test_the_log_sums_up_the_optimizer_and_leaves_out_routine(trained):
    rates = dict(custom_keys=dict(backbone=dict(lr_mult=0.5)))
    grouping = dict(constructor='GroupingConstructor', paramwise_cfg=rates)
    log = Path(trained(optim_wrapper=grouping, train_cfg__max_iters=1).logger.log_file).read_text()
    assert 'parameters train with lr=0.0005 and weight_decay=0.0001, in backbone.' in log
    assert 'paramwise_options' not in log
    assert log[log.index('The whole config') :].count('\n') < 20


def test_parameters_keep_their_rates_in_a_few_groups(tiny_config):
    recipe = load_config('ftea_swin-t_a2d', {'optim_wrapper.type': 'OptimWrapper'}).optim_wrapper
    runner = build_runner(tiny_config)
    groups = runner.build_optim_wrapper(recipe).optimizer.param_groups
    rates = {parameter: group['lr'] for group in groups for parameter in group['params']}
    assert len(groups) == 2
    for name, parameter in runner.model.named_parameters():
        expected = 5e-5 if name.startswith('backbone') else 1e-4
        assert rates.get(parameter) == (expected if parameter.requires_grad else None), name


def test_a_schedule_that_begins_after_the_run_is_named(tiny_config):
    tiny_config.param_scheduler = [dict(type='CosineAnnealingLR', begin=5)]
    with pytest.raises(ConfigError, match=r'param_scheduler cannot be built.*begin=5'):
        build_runner(tiny_config).train()
