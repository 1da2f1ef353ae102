"""Each model's config for each dataset, on every split, with a small network and small frames."""

import json

import pytest
from mmengine.runner import Runner

from rvos_mm.cli import main
from rvos_mm.config import load_config
from rvos_mm.engine import RVOSRunner
from rvos_mm.engine.outputs import prepare_outputs
from rvos_mm.evaluation.metrics import DumpPredictions
from rvos_mm.readers import BENCHMARKS
from tests.helpers import losses_of

MODELS = ['mttr_swin-t', 'ftea_swin-t', 'referformer_video-swin-t', 'neg_video-swin-t']
TESTED_ONLY = {'a2dre', 'jhmdb'}
DATASET_TYPES = {'refcoco+': 'RefCOCOPlusDataset', 'refcocog': 'RefCOCOgDataset'}


def shrink(node):
    if isinstance(node, dict):
        if node.get('type') == 'ResizeClip':
            node['short_side'] = 48
        if 'num_workers' in node:
            node['num_workers'] = 0
        node = node.values()
    if not isinstance(node, str) and hasattr(node, '__iter__'):
        for child in node:
            shrink(child)


@pytest.fixture
def small_config(tiny_config, tiny_pairs_config, generated_data, monkeypatch, tmp_path):
    def load(model, dataset):
        monkeypatch.setenv('RVOS_DATA', str(generated_data))
        config = load_config(f'{model}_{"refcoco" if dataset in DATASET_TYPES else dataset}')
        family = model.partition('_')[0]
        small = tiny_config.model if family in ('mttr', 'ftea') else tiny_pairs_config(family).model
        if family == 'mttr':
            small.mask_decoder = dict(type='FPNMaskDecoder', embed_dims=64, skip_channels=(48, 24))
            small.criterion = config.model.criterion
        kept = {key: config.model.get(key) for key in ('type', 'test_cfg', 'data_preprocessor')}
        config.model = {**small, **kept}
        config.update(work_dir=str(tmp_path), load_from=None, log_level='ERROR')
        if dataset in DATASET_TYPES:
            config.test_dataloader.dataset.type = DATASET_TYPES[dataset]
        shrink([config.train_dataloader, config.test_dataloader])
        return config

    return load


def run_test_loop(runner, dump=None):
    runner._test_dataloader = runner.cfg.test_dataloader
    runner._test_loop = loop = runner.build_test_loop({**runner.cfg.test_cfg, '_scope_': 'rvos_mm'})
    if dump:
        loop.evaluator.metrics.append(DumpPredictions(str(dump)))
    prepare_outputs(runner)
    runner.call_hook('before_run')
    return loop.run()


@pytest.mark.parametrize('dataset', BENCHMARKS)
@pytest.mark.parametrize('model', MODELS)
def test_a_model_trains_and_tests_and_its_saved_masks_score_alike(
    model, dataset, small_config, generated_data, tmp_path
):
    config = small_config(model, dataset)
    runner = RVOSRunner.from_cfg(config)
    if dataset not in TESTED_ONLY:
        loader = config.train_dataloader.to_dict()
        if dataset.startswith('davis'):
            loader['dataset'].update(
                {key: config.test_dataloader.dataset[key] for key in ('type', 'data_root')}
            )
        for batch in Runner.build_dataloader(loader, seed=0):
            assert sum(losses_of(runner.model, batch).values()).isfinite()
            if dataset != 'mevis':  # whose expressions have two objects, one and none
                break

    splits = {config.test_dataloader.dataset.split, *BENCHMARKS[dataset].PUBLISHED} - {'train'}
    for split in sorted(splits):
        runner.cfg.test_dataloader.dataset.split = split
        metrics = run_test_loop(runner, dump := tmp_path / f'{split}.json')
        if (dataset, split) in {('ytvos', 'test'), ('mevis', 'valid')}:
            assert metrics['submission'].endswith('submission.zip')
            continue
        options = [
            '--data-root',
            generated_data,
            '--split',
            split,
            '--json',
            tmp_path / 'scores.json',
        ]
        main(['score', dataset, *map(str, [dump, *options, '--workers', 1])])
        saved = json.loads((tmp_path / 'scores.json').read_text())['metrics']
        live = {}
        for name, score in metrics.items():  # the default protocol's come first
            live.setdefault(name.partition('/')[2].partition(' ')[0], score)
        assert live == pytest.approx(saved, abs=1e-6)


@pytest.mark.parametrize('model', MODELS)
def test_batches_of_equal_sizes_change_no_score(model, small_config):
    runner, results = RVOSRunner.from_cfg(small_config(model, 'a2d')), []
    for runner.cfg.test_dataloader.batch_size in (1, 3):
        results.append(run_test_loop(runner))
    assert results[0] == results[1]
