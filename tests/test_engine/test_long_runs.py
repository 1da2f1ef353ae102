"""Interruptions, accumulation and failures."""

import os
import resource
import shutil
import signal
import socket
import sys
from copy import deepcopy

import pytest
import torch

from rvos_mm.cli.runner_options import build_runner
from rvos_mm.datasets.moving_shapes import write_moving_shapes
from rvos_mm.engine import steps
from rvos_mm.engine.work_dir import latest_checkpoint
from rvos_mm.errors import CheckpointError, OutputError, TrainingError
from rvos_mm.registry import DATASETS, build_part
from tests.helpers import REPOSITORY, build_model, first_batch, losses_of, run, start
from tests.test_engine import faults

ON_CPU = dict(CUDA_VISIBLE_DEVICES='', OMP_NUM_THREADS='1', PYTHONPATH=str(REPOSITORY))


def weights(path):
    return dict(torch.load(path)['state_dict'])


def saved(config, path):
    config.dump(path)
    return path


@pytest.mark.parametrize('processes', [1, 2])
def test_a_killed_run_resumes_to_the_same_weights(tiny_config, tmp_path, processes):
    """With dropout, flips, workers, and a checkpoint in the middle of an epoch."""
    tiny_config.model.transformer.dropout = 0.1
    tiny_config.train_dataloader.update(batch_size=2 // processes, num_workers=1)
    tiny_config.default_hooks.checkpoint.update(by_epoch=False, interval=2, max_keep_ckpts=1)
    tiny_config.default_hooks.logger.interval = 1
    config = saved(tiny_config, tmp_path / 'config.py')
    train = [sys.executable, 'tools/train.py', config]
    if processes > 1:
        train = ['bash', 'tools/dist_train.sh', config, processes]
    run(*train, '--work-dir', tmp_path / 'whole', **ON_CPU)

    tiny_config.custom_imports = dict(imports=[faults.__name__])
    tiny_config.custom_hooks = [dict(type='DieWhileSaving', name='iter_4')]
    dying = [
        saved(tiny_config, tmp_path / 'dying.py') if each == config else each for each in train
    ]
    (process := start(*dying, **ON_CPU)).communicate(timeout=300)
    assert process.returncode == (-signal.SIGKILL if processes == 1 else 1)
    assert [path.name for path in (tmp_path / 'run').glob('*.pth')] == ['iter_2.pth']

    assert 'resumed epoch: 0, iter: 2' in run(*train, '--resume', **ON_CPU)
    expected, resumed = (weights(tmp_path / name / 'iter_6.pth') for name in ('whole', 'run'))
    torch.testing.assert_close(resumed, expected, rtol=0, atol=0)


def test_a_full_disk_costs_no_checkpoint_and_the_run_resumes_to_the_same_weights(
    tiny_config, tmp_path
):
    tiny_config.default_hooks.checkpoint.max_keep_ckpts = 1
    tiny_config.model.transformer.dropout = 0.1

    def train(**changes):
        (config := deepcopy(tiny_config)).merge_from_dict(changes)
        build_runner(config).train()

    train(work_dir=str(tmp_path / 'whole'))
    train(**{'train_cfg.max_epochs': 1})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, limits[1]))
    try:
        with pytest.raises(OutputError, match=r'Cannot write .*epoch_2\.pth'):
            train(resume=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [path.name for path in (tmp_path / 'run').glob('epoch*')] == ['epoch_1.pth']
    train(resume=True)
    assert [path.name for path in (tmp_path / 'run').glob('epoch*')] == ['epoch_2.pth']
    if not torch.cuda.is_available():
        expected, resumed = (weights(tmp_path / name / 'epoch_2.pth') for name in ('whole', 'run'))
        torch.testing.assert_close(resumed, expected, rtol=0, atol=0)


@pytest.mark.parametrize('pointer', [None, '', '/moved/epoch_9.pth', '/moved/epoch_1.pth'])
def test_the_last_checkpoint_is_found_whatever_became_of_its_pointer(tmp_path, pointer):
    (tmp_path / 'epoch_9.pth').touch()
    if pointer is not None:
        (tmp_path / 'last_checkpoint').write_text(pointer)
        os.utime(tmp_path / 'last_checkpoint', (0, 0))
    for name in ('epoch_10.pth', 'epoch_11.pth.partial', 'best_mAP_epoch_12.pth'):
        (tmp_path / name).touch()
    assert latest_checkpoint(tmp_path).name == 'epoch_10.pth'


def test_a_copied_run_does_not_resume_from_the_original(tmp_path):
    (copy := tmp_path / 'copy').mkdir()
    (copy / 'epoch_1.pth').touch()
    (tmp_path / 'epoch_2.pth').touch()
    (copy / 'last_checkpoint').write_text(str(tmp_path / 'epoch_2.pth'))
    assert latest_checkpoint(copy) == copy / 'epoch_1.pth'


@pytest.fixture(params=['ftea', 'referformer'])
def one_step(request, tiny_config, tiny_pairs_config, tmp_path):
    """One SGD step on two clips with unequal numbers of objects or expressions."""
    config = tiny_config
    write_moving_shapes(tmp_path / 'shapes', num_train=6, num_test=0)
    config.train_dataloader.dataset.data_root = str(tmp_path / 'shapes')
    if request.param == 'referformer':
        config = tiny_pairs_config('referformer')
        config.custom_imports = dict(imports=[faults.__name__])
        config.train_dataloader.dataset.pipeline.insert(0, dict(type='HideInSomeVideos'))
    dataset = build_part(DATASETS, config.train_dataloader.dataset)
    model = build_model(config)
    counts = {
        model.count_targets([item['data_samples']]).masks: i for i, item in enumerate(dataset)
    }
    config.train_dataloader.dataset.indices = list(counts.values())[:2]
    assert len(counts) > 1
    config.train_dataloader.batch_size = 1
    config.auto_scale_lr = dict(base_batch_size=2)
    config.optim_wrapper = dict(optimizer=dict(type='SGD', lr=1.0))
    config.param_scheduler, config.train_cfg.max_epochs = None, 1
    return config


def test_processes_and_accumulation_give_the_gradients_of_one_batch(one_step, tmp_path):
    def step(name, **changes):
        (config := deepcopy(one_step)).merge_from_dict(dict(changes, work_dir=str(tmp_path / name)))
        build_runner(config).train()
        return tmp_path / name / 'epoch_1.pth'

    one_step.load_from = str(step('start', **{'optim_wrapper.optimizer.lr': 0.0}))
    if 'class_head' in one_step.model:
        one_step.model.class_head.restart_for_fine_tuning = False
    config = saved(one_step, tmp_path / 'config.py')
    log = run('bash', 'tools/dist_train.sh', config, 2, '--work-dir', tmp_path / 'two', **ON_CPU)
    assert "The total batch is 2 and the recipe's is 2. Each of 2 processes" in log

    def gradient(path):
        before, after = weights(one_step.load_from), weights(path)
        return torch.cat([(before[key] - after[key]).flatten().float() for key in before])

    expected = gradient(step('batch', **{'train_dataloader.batch_size': 2}))
    counted = {'auto_scale_lr': None, 'optim_wrapper.accumulative_counts': 2}
    for path in (tmp_path / 'two/epoch_1.pth', step('accumulated'), step('counted', **counted)):
        assert (gradient(path) - expected).norm() < 1e-4 * expected.norm()


@pytest.mark.parametrize('world_size', [1, 2, 3, 8])
def test_steps_hold_the_same_items_and_seeds_on_any_number_of_processes(monkeypatch, world_size):
    shares = []
    for rank in range(world_size):
        monkeypatch.setattr(steps, 'get_dist_info', lambda rank=rank: (rank, world_size))
        shares.append(list(steps.StepSampler(range(24)[rank::world_size], 24, 8, drop_last=True)))
    merged = [
        sorted(item for share in step for item in share) for step in zip(*shares, strict=True)
    ]
    seeded = [(index, steps.derived_seed(0, 0, index)) for index in range(24)]
    assert merged == [seeded[:8], seeded[8:16], seeded[16:]]


def test_a_loss_that_is_not_finite_names_its_clips_and_is_never_saved(tiny_config, tmp_path):
    tiny_config.model.criterion.loss_ref.loss_weight = float('inf')
    with pytest.raises(TrainingError, match=r'step 1: .*loss_ref.* train0000\d at frame .*"the'):
        build_runner(tiny_config).train()
    assert not list((tmp_path / 'run').glob('*.pth'))


def test_weights_that_are_not_finite_are_never_saved(tiny_config, tmp_path):
    tiny_config.train_dataloader.batch_size = 6  # so the only step's loss is still finite
    (runner := build_runner(tiny_config)).model.reference_head.bias.register_hook(lambda x: x / 0)
    with pytest.raises(TrainingError, match=r'not finite any more, so epoch_1\.pth is not saved'):
        runner.train()
    assert not list((tmp_path / 'run').glob('*.pth'))


@pytest.mark.parametrize('name', ['ftea', 'referformer'])
def test_a_clip_that_never_shows_its_object_trains(name, tiny_config, tiny_pairs_config):
    config = tiny_config if name == 'ftea' else tiny_pairs_config(name)
    model, batch = build_model(config).train(), first_batch(config.train_dataloader, size=1)
    objects = batch['data_samples'][0].gt_instances
    objects.masks[:], objects.visible[:] = False, False
    (loss := sum(losses_of(model, batch).values())).backward()
    assert loss.isfinite()
    assert all(p.grad.isfinite().all() for p in model.parameters() if p.requires_grad)


def test_a_corrupt_frame_on_one_rank_is_named_and_ends_both(tiny_pairs_config, tmp_path):
    dataset = (config := tiny_pairs_config('referformer')).train_dataloader.dataset
    dataset.data_root = str(shutil.copytree(dataset.data_root, tmp_path / 'ref-youtube-vos'))
    frame = min(tmp_path.glob('*/train/JPEGImages/*/*.jpg'))
    frame.write_bytes(frame.read_bytes()[:-200])
    config.train_dataloader.batch_size = 1
    process = start('bash', 'tools/dist_train.sh', saved(config, tmp_path / 'c.py'), 2, **ON_CPU)
    output, _ = process.communicate(timeout=300)
    assert process.returncode == 1
    assert output.count(f'Error: {frame} cannot be read') == 1


def test_two_nodes_train_through_slurms_script(tiny_config_file, tmp_path):
    """Stand-ins for srun and scontrol start both nodes on loopback."""
    with socket.socket() as free:
        free.bind(('127.0.0.1', 0))
        port = free.getsockname()[1]
    for name, script in {
        'scontrol': 'echo 127.0.0.1',
        'srun': 'while [[ $1 != bash ]]; do shift; done\n'
        'export SLURM_STEP_NUM_NODES=2 SLURM_STEP_NODELIST=nodes\n'
        'SLURM_NODEID=1 "$@" & SLURM_NODEID=0 "$@" && wait $!',
    }.items():
        (tmp_path / name).write_text(f'#!/usr/bin/env bash\n{script}\n')
        (tmp_path / name).chmod(0o755)
    command = f'PATH="{tmp_path}:$PATH" bash tools/slurm_train.sh part job "$@"'
    variables = dict(GPUS='2', GPUS_PER_NODE='1', PORT=str(port), **ON_CPU)
    log = run('bash', '-c', command, 'bash', tiny_config_file, tmp_path / 'nodes', **variables)
    assert 'Each of 2 processes' in log
    assert (tmp_path / 'nodes/epoch_2.pth').is_file()


@pytest.mark.parametrize('part', ['', 'backbone.', 'transformer.'])
def test_init_cfg_loads_strictly(tiny_config, tiny_checkpoint, tmp_path, part):
    def initialised(**changes):
        (config := deepcopy(tiny_config)).merge_from_dict(changes)
        start_from = dict(type='Pretrained', checkpoint=str(tiny_checkpoint), prefix=part)
        config.merge_from_dict({f'model.{part}init_cfg': start_from})
        (model := build_runner(config).model).init_weights()
        return model.cpu().state_dict()

    stored = weights(tiny_checkpoint)
    for key, value in initialised().items():
        assert not key.startswith(part) or torch.equal(value, stored[key]), key
    deeper = {'model.backbone.arch.depths': [1, 1, 3], 'model.transformer.num_encoder_layers': 3}
    with pytest.raises(CheckpointError, match='missing'):
        initialised(**deeper)
