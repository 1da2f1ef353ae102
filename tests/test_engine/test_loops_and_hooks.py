"""Our loop's schedules, and mmengine's own loops and hooks."""

from pathlib import Path

import pytest
import torch
from mmengine.dataset import DefaultSampler
from mmengine.optim.optimizer import amp_optimizer_wrapper

from rvos_mm.compat import cpu_runner
from rvos_mm.engine import train_loop
from rvos_mm.engine.steps import CyclingSampler
from rvos_mm.errors import ConfigError, TrainingError
from rvos_mm.evaluation.score_names import rule_for, score_named
from tests.test_engine.test_resuming import VALIDATING


def stock(**train_cfg):
    return dict(train_cfg=dict(_delete_=True, **train_cfg), param_scheduler=None)


def test_a_schedule_in_steps_validates_by_step_and_keeps_the_best(trained, tmp_path):
    runner = trained(
        train_cfg=dict(max_epochs=None, max_iters=5, val_interval=3),
        train_dataloader__sampler__type='InfiniteSampler',
        default_hooks__checkpoint=dict(by_epoch=False, interval=3, save_best='mAP'),
        **VALIDATING,
    )
    scores = runner.message_hub.get_scalar('val/a2d/mAP').data[0]
    assert len(scores) == 2
    names = {path.name for path in (tmp_path / 'run').glob('*.pth')}
    assert names == {'iter_3.pth', 'iter_5.pth', f'best_mAP_iter_{(3, 5)[scores.argmax()]}.pth'}


def test_epochs_of_a_set_number_of_steps_have_whole_batches(runner_with):
    runner = runner_with(train_cfg__steps_per_epoch=3, train_dataloader__batch_size=8)
    assert [len(step) for step in runner.train_loop.steps] == [8, 8, 8]  # of 6 items
    assert runner.max_iters == 6


def test_cycling_visits_every_item_before_it_repeats_one():
    sampler, items = CyclingSampler(DefaultSampler(range(6), seed=0), length=4), []
    for epoch in range(3):
        sampler.set_epoch(epoch)
        items += sampler
    assert sorted(items[:6]) == sorted(items[6:]) == list(range(6))
    assert items[:6] != items[6:]


def test_the_loader_keeps_its_options(runner_with):
    options = dict(num_workers=1, timeout=7, prefetch_factor=5, multiprocessing_context='spawn')
    loader = runner_with(train_dataloader=options).train_dataloader
    assert (loader.timeout, loader.prefetch_factor) == (7, 5)
    assert loader.multiprocessing_context.get_start_method() == 'spawn'


@pytest.mark.parametrize(
    ('overrides', 'message'),
    [
        (
            dict(auto_scale_lr__base_batch_size=4, train_dataloader__batch_size=8),
            r'batch_size=8 is more than .* auto_scale_lr.base_batch_size=8',
        ),
        (
            dict(auto_scale_lr__base_batch_size=6, train_cfg__type='EpochBasedTrainLoop'),
            "total batch of 3, but the recipe's is 6",
        ),
        (
            stock(by_epoch=False, max_iters=2)
            | dict(param_scheduler=[dict(type='StepLR', step_size=1)]),
            'param_scheduler.0 counts epochs',
        ),
        (dict(default_hooks__checkpoint__save_best='mAP'), 'save_best needs validation'),
        (dict(val_dataloader__num_workers=1), 'val_dataloader has no effect'),
        (dict(env_cfg__timeout=1), "env_cfg='timeout'"),
        (dict(default_hooks__checkpoint__max_keep=1), 'no setting max_keep'),
        (
            dict(
                optim_wrapper__constructor='GroupingConstructor',
                optim_wrapper__paramwise_cfg__custom_keys__backbones__lr_mult=0.1,
            ),
            'backbones matches the name of no parameter',
        ),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(trained, overrides, message):
    with pytest.raises(ConfigError, match=message):
        trained(**overrides)


@pytest.mark.parametrize(
    'part',
    [
        stock(type='EpochBasedTrainLoop', max_epochs=1),
        stock(type='IterBasedTrainLoop', max_iters=2)
        | dict(default_hooks__checkpoint__by_epoch=False),
        dict(custom_hooks=[dict(type='EmptyCacheHook'), dict(type='SyncBuffersHook')]),
    ],
    ids=['epochs', 'iterations', 'hooks'],
)
def test_stock_parts_train_validate_resume_and_test(trained, runner_with, part):
    settings = {'train_cfg': dict(max_epochs=1), **part, **VALIDATING}
    trained(**settings)
    twice = {
        key: x * 2 if key.startswith('max_') else x for key, x in settings['train_cfg'].items()
    }
    resumed = trained(**settings | dict(resume=True, train_cfg=twice))
    assert resumed.iter == 4
    assert len(resumed.message_hub.get_scalar('train/loss').data[0]) == 2
    scores = runner_with(**settings, resume=True, test_dataloader__dataset__indices=1).test()
    validated = resumed.message_hub.get_scalar('val/a2d/mean_iou').current()
    assert scores['a2d/mean_iou'] == pytest.approx(validated)


def test_validating_alone_needs_no_training_data_and_saves_nothing(runner_with, tiny_checkpoint):
    runner = runner_with(
        load_from=str(tiny_checkpoint),
        train_dataloader__dataset__data_root='absent',
        default_hooks__checkpoint__save_best='mAP',
        custom_hooks=[dict(type='EarlyStoppingHook', monitor='mAP')],
        **VALIDATING,
    )
    assert 'a2d/mAP' in runner.val()
    assert not list(Path(runner.work_dir).glob('*.pth'))


def test_early_stopping_watches_one_of_our_scores(trained):
    hook = dict(type='EarlyStoppingHook', monitor='mean_iou', stopping_threshold=-1)
    assert trained(custom_hooks=[hook], **VALIDATING).epoch == 1


@pytest.mark.parametrize(
    ('name', 'rule'),
    [
        ('own-object/J&F', 'greater'),
        ('unsupervised/J&F (multi-expression, refined)', 'greater'),
        ('own-object/J_decay (multi-expression)', 'less'),
        ('JF', 'greater'),
        ('F_recall', 'greater'),
        ('a2d/P@0.5', 'greater'),
        ('a2d/AP50', 'greater'),
        ('refcoco/overall_iou', 'greater'),
        ('loss', None),
    ],
)
def test_each_score_has_its_rule(name, rule):
    assert rule_for(name) == rule


def test_a_score_is_found_without_its_prefix_and_caveats():
    scores = {'own/J&F (refined)': 1, 'other/J&F (refined)': 2, 'own/J (refined)': 3}
    assert score_named('own/J&F', scores, 'save_best') == 1
    assert score_named('other/JF', scores, 'save_best') == 2
    assert score_named('J', scores, 'save_best') == 3
    with pytest.raises(ConfigError, match=r"save_best='J&F' could mean several.*other/J&F"):
        score_named('J&F', scores, 'save_best')


@pytest.fixture
def overflowing(runner_with, monkeypatch):
    """Builds a runner with mmengine's loss scaling, whose losses overflow in the given steps."""
    device = 'cuda' if torch.cuda.is_available() else 'cpu'
    monkeypatch.setattr(amp_optimizer_wrapper, 'is_cuda_available', lambda: True)
    monkeypatch.setattr(amp_optimizer_wrapper, 'GradScaler', lambda: torch.GradScaler(device))

    def build(steps):
        runner = runner_with(param_scheduler=None)
        assert runner.train_loop
        optimizer = torch.optim.AdamW(runner.model.parameters())
        runner.optim_wrapper = wrapper = amp_optimizer_wrapper.AmpOptimWrapper(optimizer=optimizer)
        wrapper.optim_context = lambda model: torch.autocast(device, enabled=False)
        runner.model.reference_head.register_forward_hook(
            lambda _, __, logits: logits * torch.inf if runner.iter in steps else logits
        )
        return runner

    return build


def test_the_loss_scaler_skips_a_step_that_overflows(overflowing, tmp_path):
    overflowing(steps=[1]).train()
    checkpoint = torch.load(tmp_path / 'run/epoch_2.pth')
    assert checkpoint['meta']['iter'] == 4
    assert {state['step'].item() for state in checkpoint['optimizer']['state'].values()} == {3}


def test_overflows_that_go_on_stop_the_run(overflowing, monkeypatch):
    monkeypatch.setattr(train_loop, 'MAX_OVERFLOWS_IN_A_ROW', 2)
    with pytest.raises(TrainingError, match=r'step 4: .*2 steps in a row'):
        overflowing(steps=[0, 2, 3]).train()


@pytest.mark.skipif(torch.cuda.is_available(), reason='is about the CPU')
@pytest.mark.parametrize(('has_it', 'dtype'), [(True, torch.bfloat16), (False, torch.float32)])
def test_a_cpu_trains_in_bfloat16_only_if_it_has_it(runner_with, monkeypatch, has_it, dtype):
    monkeypatch.setattr(cpu_runner, 'cpu_has_bfloat16', lambda: has_it)
    amp, seen = dict(type='AmpOptimWrapper', dtype='bfloat16'), set()
    runner = runner_with(optim_wrapper=amp, train_cfg__max_iters=1)
    runner.model.reference_head.register_forward_hook(lambda _, __, logits: seen.add(logits.dtype))
    runner.train()
    assert seen == {dtype}
