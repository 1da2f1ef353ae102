"""What version 0.1.0 wrote still opens, and gives the results that it gave there.

``written_by_0_1_0`` is from a run of ``ftea_tiny_shapes`` with ``SMALLER``, on the data of the
``shapes_root`` fixture: the checkpoint of its first epoch, and from its second and last epoch the
converted file, the output of ``test --out`` and the results. Only an absolute path was edited out.
"""

import json
import lzma
from pathlib import Path

import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from rvos_mm.apis import RVOSInferencer
from rvos_mm.checkpoints.text_encoder_files import LANGUAGE_MODEL
from rvos_mm.cli import main
from tests.helpers import saved_metrics

FOLDER = Path(__file__).with_name('written_by_0_1_0')
EXPECTED = json.loads((FOLDER / 'results.json').read_text())
PARTS = 'text_encoder', 'transformer', 'kernel_head', 'reference_head', 'mask_decoder'
SMALLER = [
    *(f'model.{part}.embed_dims=8' for part in PARTS),
    *('model.backbone.arch.embed_dims=4', 'model.backbone.arch.depths=[1,1,1]'),
    *('model.backbone.window_size=(2,2,2)', 'model.mask_decoder.skip_channels=(8,4)'),
    *('model.transformer.in_channels=16', 'model.transformer.feedforward_channels=8'),
    *('model.transformer.num_queries=3', 'model.transformer.num_encoder_layers=1'),
    *('model.text_encoder.name=language_model', 'data_root=shapes'),
    *('train_dataloader.batch_size=3', 'train_cfg.max_epochs=2', 'param_scheduler.0.end=2'),
]


@pytest.fixture(autouse=True)
def old_files(shapes_root, tiny_language_model, tmp_path, monkeypatch):
    """The run's files, its saved config and its language model, in the current folder."""
    monkeypatch.chdir(tmp_path)
    Path('shapes').symlink_to(shapes_root)
    for packed in FOLDER.glob('*.xz'):
        Path(packed.stem).write_bytes(lzma.decompress(packed.read_bytes()))
    checkpoint = torch.load('epoch_1.pth')
    Path('saved.py').write_text(checkpoint['meta']['cfg'])
    weights = {key.removeprefix(LANGUAGE_MODEL): x for key, x in checkpoint['state_dict'].items()}
    language_model = AutoModel.from_pretrained(tiny_language_model)
    language_model.load_state_dict(weights, strict=False)
    language_model.save_pretrained('language_model')
    AutoTokenizer.from_pretrained(tiny_language_model).save_pretrained('language_model')


@pytest.mark.parametrize('config', [['saved.py'], ['ftea_tiny_shapes', '--cfg-options', *SMALLER]])
def test_its_run_resumes_to_the_same_weights(config):
    main(['train', '--resume', 'epoch_1.pth', '--work-dir', 'run', *config])
    weight = torch.load('run/epoch_2.pth')['state_dict']['reference_head.weight'].flatten()
    # The epoch moves this weight by 1e-3.
    assert weight.tolist() == pytest.approx(EXPECTED['reference_head_after_epoch_2'], abs=2e-5)


def test_its_published_file_tests_and_segments_alike():
    main(
        [
            'test',
            'ftea_tiny_shapes',
            'published.pth',
            '--work-dir',
            'run',
            '--cfg-options',
            *SMALLER,
        ]
    )
    assert saved_metrics('run')['a2d/mean_iou'] == pytest.approx(EXPECTED['mean_iou'], rel=1e-2)
    inferencer = RVOSInferencer(checkpoint='published.pth', device='cpu')
    (found,) = inferencer('shapes/Release/clips320H/test00000.mp4', ['the red circle'])
    assert list(found.frame_scores) == pytest.approx(EXPECTED['frame_scores'], abs=1e-4)


def test_its_predictions_score_alike():
    options = '--data-root', 'shapes', '--json', 'scores.json', '--workers', '1'
    main(['score', 'a2d', 'predictions.json', *options])
    scores = json.loads(Path('scores.json').read_text())['metrics']
    for name in ('overall_iou', 'mean_iou'):
        assert scores[name] == pytest.approx(EXPECTED[name], rel=1e-9)
