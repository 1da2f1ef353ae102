"""Whatever changed since the checkpoint takes effect, or is refused by name."""

import shutil

import pytest
import torch

from rvos_mm.errors import CheckpointError

HALVING = [dict(type='MultiStepLR', milestones=[1, 2], gamma=0.5)]
VALIDATING = dict(val_cfg=dict(type='ValLoop'), val_dataloader=dict(dataset=dict(indices=1)))


def rates(runner):
    """Those of the steps that this runner took."""
    return runner.message_hub.get_scalar('train/lr').data[0].tolist()


def assert_same_weights(first, second):
    torch.testing.assert_close(first.state_dict(), second.state_dict(), rtol=0, atol=0)


def test_a_new_rate_schedule_and_length_take_effect(trained, tmp_path):
    trained(train_cfg__max_epochs=1, param_scheduler=HALVING)
    longer = trained(resume=True, train_cfg__max_epochs=3, param_scheduler=HALVING)
    assert rates(longer) == pytest.approx([5e-4, 5e-4, 2.5e-4, 2.5e-4])

    changed = trained(
        resume=True,
        train_cfg__max_epochs=4,
        param_scheduler=[dict(type='MultiStepLR', milestones=[2], gamma=0.1)],
        optim_wrapper__optimizer=dict(lr=0.02, weight_decay=0.3),
    )
    assert rates(changed) == pytest.approx([0.002, 0.002])
    optimizer = torch.load(tmp_path / 'run/epoch_4.pth')['optimizer']
    assert optimizer['param_groups'][0]['weight_decay'] == 0.3
    assert optimizer['state'][0]['step'] == 8


def test_a_one_cycle_schedule_resumes(trained):
    cycle = dict(type='OneCycleLR', eta_max=1e-3, total_steps=4, pct_start=0.75, by_epoch=False)
    trained(train_cfg__max_epochs=1, param_scheduler=[cycle])
    assert rates(trained(resume=True, param_scheduler=[cycle])) == pytest.approx([1e-3, 4e-9])


def test_what_the_saved_state_cannot_follow_is_refused_and_not_saved_as_the_config(
    trained, tmp_path
):
    trained(train_cfg__max_epochs=1)
    (saved,) = (tmp_path / 'run').glob('*.py')
    before = saved.read_text()
    with pytest.raises(CheckpointError) as refusal:
        trained(
            resume=True,
            optim_wrapper__optimizer__type='Adam',
            randomness__seed=1,
            train_dataloader__batch_size=2,
        )
    assert refusal.match('optim_wrapper.optimizer.type was AdamW and is now Adam')
    assert refusal.match('randomness.seed was 42 and is now 1')
    assert refusal.match(r'total batch .*batch_size.* was 3 and is now 2')
    with pytest.raises(CheckpointError, match=r'train_dataloader.dataset was 6 and is now 5'):
        trained(resume=True, train_dataloader__dataset__indices=5)
    assert saved.read_text() == before


@pytest.mark.parametrize('seed', [42, None])
def test_a_run_cut_short_by_max_iters_goes_on_to_the_same_weights(trained, tmp_path, seed):
    first = trained(train_cfg__max_iters=1, param_scheduler=HALVING, randomness__seed=seed)
    assert first.iter == 1
    resumed = trained(resume=True, param_scheduler=HALVING, randomness__seed=seed)
    assert rates(resumed) == pytest.approx([1e-3, 5e-4, 5e-4])
    whole = trained(
        work_dir=str(tmp_path / 'whole'), param_scheduler=HALVING, randomness__seed=first.seed
    )
    assert_same_weights(resumed.model, whole.model)


def test_ema_resumes_its_raw_and_its_averaged_weights(trained, runner_with, tmp_path):
    ema = dict(custom_hooks=[dict(type='EMAHook', momentum=0.3)], param_scheduler=None)
    whole = trained(work_dir=str(tmp_path / 'whole'), **ema, **VALIDATING)
    trained(train_cfg__max_epochs=1, **ema)
    shutil.copytree(tmp_path / 'run', tmp_path / 'copy')
    assert_same_weights(trained(resume=True, **ema).model, whole.model)
    averaged = [torch.load(tmp_path / name / 'epoch_2.pth') for name in ('run', 'whole')]
    torch.testing.assert_close(*(each['state_dict'] for each in averaged), rtol=0, atol=0)

    without_ema = trained(resume=True, work_dir=str(tmp_path / 'copy'), param_scheduler=None)
    assert_same_weights(without_ema.model, whole.model)

    tested = runner_with(load_from=str(tmp_path / 'run/epoch_2.pth'), **ema, **VALIDATING)
    score = tested.val()['a2d/mean_iou']
    assert score == pytest.approx(whole.message_hub.get_scalar('val/a2d/mean_iou').current())


def test_a_run_resumed_elsewhere_leaves_the_originals_best_checkpoint(trained, tmp_path):
    best = dict(default_hooks__checkpoint__save_best='mean_iou', **VALIDATING)
    trained(train_cfg__max_epochs=1, **best)
    checkpoint = torch.load(path := tmp_path / 'run/epoch_1.pth')
    checkpoint['message_hub']['runtime_info']['best_score'] = -1.0
    torch.save(checkpoint, path)
    trained(resume=True, load_from=str(path), work_dir=str(tmp_path / 'other'), **best)
    found = {str(path.relative_to(tmp_path)) for path in tmp_path.glob('*/best_*')}
    assert found == {'run/best_mean_iou_epoch_1.pth', 'other/best_mean_iou_epoch_2.pth'}
