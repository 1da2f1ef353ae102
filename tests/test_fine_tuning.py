"""The ``_custom`` recipes, with small networks and frames."""

import re

import pytest
import torch
from mmengine.optim import OptimWrapper

from rvos_mm.checkpoints.same_network import network_changes
from rvos_mm.cli import main
from rvos_mm.config import load_config
from rvos_mm.model_index import model_index
from rvos_mm.registry import PARAM_SCHEDULERS
from rvos_mm.shipped import shipped_configs
from tests.helpers import REPOSITORY, save_checkpoint
from tests.test_every_benchmark import shrink

PAGE = (REPOSITORY / 'docs/fine_tuning.md').read_text()
(EXAMPLE,) = re.findall(r'```python\n(_base_.*?)```', PAGE, re.DOTALL)
EXAMPLE_OF_0_1_0 = """
_base_ = 'rvos_mm::ftea/ftea_swin-t_custom.py'

data = dict(data_root='my_data')
train_dataloader = dict(dataset=data)
test_dataloader = dict(dataset=data)
train_cfg = dict(max_epochs=10)
load_from = None
"""


@pytest.fixture
def train(generated_data, tmp_path, monkeypatch):
    """Trains a config's recipe with a small model, and returns the work folder."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / 'my_data').symlink_to(generated_data / 'custom')

    def run(text, small_model, **options):
        (tmp_path / 'written.py').write_text(text)
        config = load_config('written.py', options)
        for key, value in config.model.get('class_head', {}).items():
            small_model.class_head.setdefault(key, value)
        config.model = {**small_model, 'test_cfg': config.model.test_cfg}
        shrink([config.train_dataloader, config.test_dataloader])
        config.dump('my_config.py')
        main(['train', 'my_config.py'])
        return tmp_path / 'work_dirs/my_config'

    return run


@pytest.mark.parametrize('family', ['referformer', 'neg'])
def test_the_example_validates_and_keeps_the_best_checkpoint_and_the_class_head(
    family, train, tiny_pairs_config, tmp_path
):
    start = save_checkpoint(tiny_pairs_config('referformer'), tmp_path / 'start.pth')
    options = {'train_cfg.max_epochs': 2, 'train_cfg.steps_per_epoch': 2, 'load_from': str(start)}
    text = EXAMPLE.replace('referformer/referformer', f'{family}/{family}')
    work_dir = train(text, tiny_pairs_config(family).model, **options)

    (best,) = work_dir.glob('best_*.pth')
    assert torch.load(work_dir / 'epoch_2.pth')['meta']['iter'] == 4
    before, after = (
        torch.load(x)['state_dict']['class_head.layers.0.weight'] for x in (start, best)
    )
    assert 0 < (after - before).abs().max() < 1e-3


def test_the_example_of_0_1_0_still_works(train, tiny_config):
    options = {'train_cfg.steps_per_epoch': 1, 'train_cfg.val_interval': 10}
    options |= {'train_dataloader.dataset.num_frames': 2, 'default_hooks.checkpoint.interval': 10}
    work_dir = train(EXAMPLE_OF_0_1_0, tiny_config.model, **options)
    main(['test', 'my_config.py', str(work_dir / 'epoch_10.pth')])


def test_most_of_the_500_steps_have_a_useful_rate():
    config = load_config('referformer_video-swin-t_custom')
    epochs, steps = config.train_cfg.max_epochs, config.train_cfg.steps_per_epoch
    optimizer = OptimWrapper(torch.optim.SGD([torch.zeros(1)], lr=1.0))
    defaults = dict(optimizer=optimizer, epoch_length=steps, end=epochs)  # as the Runner gives them
    schedulers = [
        PARAM_SCHEDULERS.build(each, default_args=defaults) for each in config.param_scheduler
    ]
    rates = []
    for _ in range(epochs * steps):
        rates += optimizer.get_lr()['lr']
        optimizer.step()
        for scheduler in schedulers:
            scheduler.step()
    assert len(rates) == 500
    assert sum(rate > 0.2 for rate in rates) > 350
    assert (max(rates), rates[-1]) == pytest.approx((1, 0.05), abs=0.01)


def test_each_released_network_has_a_recipe_that_starts_from_it_and_keeps_hues_and_lower_case():
    starts = set()
    for name in (name for name in shipped_configs() if '_custom' in name):
        config = load_config(name)
        assert not config.model.test_cfg.get('text_as_written')
        assert all(step.get('keep_hues', True) for step in config.train_dataloader.dataset.pipeline)
        if config.load_from:
            assert model_index()[config.load_from].link
            assert network_changes(load_config(config.load_from).model, config.model) == []
            starts.add(tuple(config.load_from.split('_')[:2]))
    assert starts == {tuple(e.name.split('_')[:2]) for e in model_index().values() if e.link}
