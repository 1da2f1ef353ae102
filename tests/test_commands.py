"""The documented commands, from end to end."""

import json
import sys

import pytest
import torch

from rvos_mm.cli import main
from tests.helpers import run, saved_metrics


def test_papers_recipe_trains_on_two_processes_and_scores_alike_on_one_and_two(
    shapes_root, tmp_path
):
    config = 'configs/ftea/ftea_swin-t_a2d.py'
    options = ['--cfg-options', 'model.backbone.pretrained=None', 'train_cfg.max_epochs=1']
    for loader, resize in {'train': 1, 'val': 0, 'test': 0}.items():
        options.append(f'{loader}_dataloader.dataset.num_frames=2')
        options.append(f'{loader}_dataloader.dataset.pipeline.{resize}.short_side=64')
    variables = dict(RVOS_DATA=str(shapes_root.parent), CUDA_VISIBLE_DEVICES='')

    log = run(
        'bash', 'tools/dist_train.sh', config, 2, '--work-dir', tmp_path, *options, **variables
    )
    assert 'GPU number: 2' in log  # mmengine's word for processes
    checkpoint = tmp_path / 'epoch_1.pth'
    for name, command in {
        'one': [sys.executable, 'tools/test.py', config, checkpoint],
        'two': ['bash', 'tools/dist_test.sh', config, checkpoint, 2],
    }.items():
        outputs = ['--work-dir', tmp_path / name, '--out', tmp_path / f'{name}.json']
        run(*command, *outputs, *options, **variables, OMP_NUM_THREADS='1')
    checkpoint.unlink()

    metrics = saved_metrics(tmp_path / 'one')
    assert metrics == saved_metrics(tmp_path / 'two')
    assert f'a2d/mean_iou: {metrics["a2d/mean_iou"]:.4f}' in log
    assert (tmp_path / 'one.json').read_text() == (tmp_path / 'two.json').read_text()


def test_an_unknown_config_gets_similar_names():
    with pytest.raises(SystemExit, match=r'ftea_swin is neither.*ftea_swin-t_a2d'):
        main(['train', 'ftea_swin'])


def test_pretraining_then_neg_then_davis_on_two_processes(
    generated_data, tiny_language_model, tmp_path
):
    """The papers' configs, with a smaller network and smaller frames."""
    network = {
        'model.backbone.pretrained': None,
        'model.backbone.image_model.base_channels': 8,
        'model.neck.in_channels': [64, 128, 256],
        'model.mask_decoder.in_channels': 32,
        'model.text_encoder.name': tiny_language_model,
        'model.transformer.num_encoder_layers': 1,
        'model.transformer.num_decoder_layers': 2,
        'train_cfg.max_epochs': 1,
        'test_dataloader.dataset.pipeline.0.short_side': 32,
    }

    def launch(script, config, *arguments, folder, options, flags=()):
        overrides = [
            f'{key}={value}'.replace(' ', '') for key, value in (network | options).items()
        ]
        command = [
            'bash',
            f'tools/{script}.sh',
            config,
            *arguments,
            2,
            '--work-dir',
            tmp_path / folder,
            *flags,
        ]
        return run(
            *command,
            '--cfg-options',
            *overrides,
            RVOS_DATA=str(generated_data),
            CUDA_VISIBLE_DEVICES='',
        )

    small = {'val_dataloader.dataset.pipeline.0.short_side': 32}
    for dataset in range(3):
        choices = f'train_dataloader.dataset.datasets.{dataset}.pipeline.1.transforms'
        small |= {f'{choices}.0.0.short_side': 64, f'{choices}.1.2.short_side': 64}
    log = launch(
        'dist_train', 'configs/referformer/referformer_r50_refcoco.py', folder='pre', options=small
    )
    assert 'refcoco/overall_iou' in log

    options = {
        'load_from': tmp_path / 'pre/epoch_1.pth',
        'train_dataloader.dataset.pipeline.3.short_side': 32,
    }
    log = launch('dist_train', 'configs/neg/neg_r50_ytvos.py', folder='neg', options=options)
    assert '4 sampling points became 16' in log
    assert '[1/1]' in log  # 16 expressions, in pairs, are one batch of 8

    predictions, scores = tmp_path / 'davis.json', tmp_path / 'scores.json'
    # After one step the masks are empty, and any two scorers would agree on 0. So fill them.
    content = torch.load(checkpoint := tmp_path / 'neg/epoch_1.pth')
    *_, last_biases = (x for key, x in content['state_dict'].items() if 'kernel_head' in key)
    last_biases[-1] += 1000
    torch.save(content, checkpoint)
    davis = 'configs/neg/neg_r50_davis17.py'
    launch('dist_test', davis, checkpoint, folder='davis', options={}, flags=['--out', predictions])
    root = generated_data / 'ref-davis'
    main(['score', 'davis17', str(predictions), '--data-root', str(root), '--json', str(scores)])
    scored, tested = json.loads(scores.read_text()), saved_metrics(tmp_path / 'davis')
    assert scored['caveats'] == ['multi-expression', '2 of 30 videos']
    tables = {scored['protocol']: scored['metrics'], **scored['other_protocols']}
    for protocol, table in tables.items():
        assert 0 < table['J&F'] < 1
        assert tested[f'{protocol}/J&F (multi-expression)'] == pytest.approx(table['J&F'])
