import json
import sys
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image

from rvos_mm.cli import main
from rvos_mm.config import load_config
from rvos_mm.datasets.moving_shapes import ATTRIBUTES, COLORS, draw_scene, write_moving_shapes
from rvos_mm.quickstart import fusion, look_alike_scores
from rvos_mm.quickstart.labelled_clips import cell_shares
from rvos_mm.readers.a2d import A2DSentences
from rvos_mm.registry import DATASETS, build_part
from tests.helpers import run, saved_metrics

BRIEF = [
    *('moving_shapes.num_train=2', 'moving_shapes.num_test=2', 'look_alike_videos=1'),
    *('pretraining.backbone_steps=2', 'pretraining.encoder_steps=2'),
]


def differing_words(first, second):
    return [a for a, b in zip(first.split(), second.split(), strict=True) if a != b]


@pytest.mark.parametrize('differing', ATTRIBUTES)
def test_look_alikes_differ_in_one_word_and_every_sentence_fits_one_shape(differing):
    for seed in range(100):
        sentences = [s.sentence for s in draw_scene(np.random.default_rng(seed), 64, differing)]
        (word,) = differing_words(*sentences[:2])
        assert word in ATTRIBUTES[differing]
        assert len(set(sentences)) == len(sentences)


def test_a_shapes_place_and_size_do_not_tell_its_motion():
    facts, motions = [], []
    for seed in range(1000):
        for shape in draw_scene(np.random.default_rng(seed), 64, 'motion')[:2]:
            facts.append([*shape.path.mean(axis=0), shape.radius])
            motions.append([shape.motion == word for word in ATTRIBUTES['motion']])
    assert np.abs(np.corrcoef(facts, motions, rowvar=False)[:3, 3:]).max() < 0.08


def test_most_generated_videos_hold_look_alikes(tmp_path):
    write_moving_shapes(tmp_path / 'data', num_train=0, num_test=7, look_alikes=True)
    words = Counter(
        len(differing_words(first.text, second.text))
        for first, second, *_ in A2DSentences(tmp_path / 'data').expressions.values()
    )
    assert words[1] >= 6


def test_a_model_that_sees_only_colour_scores_only_there():
    def by_colour(frames, sentences):
        wanted = [COLORS[sentence.split()[1]] for sentence in sentences]
        return [SimpleNamespace(masks=np.abs(frames - np.array(x)).max(-1) <= 15) for x in wanted]

    scores = look_alike_scores(by_colour, count=20, size=64)
    assert scores.pop('mean_iou_by_colour') > 0.85
    assert list(scores.values()) == pytest.approx([0.47] * 3, abs=0.05)


def test_a_random_window_has_the_key_frame_anywhere(tiny_config):
    settings = dict(tiny_config.train_dataloader.dataset, pipeline=[dict(type='PackClip')])
    centred = build_part(DATASETS, settings)[0]['inputs'][1]
    dataset = build_part(DATASETS, dict(settings, sampling='random-window', num_frames=3))
    np.random.seed(0)
    items = [dataset[0] for _ in range(20)]
    assert {each['data_samples'].key_frames[0] for each in items} == {0, 1, 2}
    assert all(each['inputs'][each['data_samples'].key_frames[0]].equal(centred) for each in items)


def test_cells_know_their_share_of_each_class():
    labels = torch.zeros(1, 1, 4, 4, 3, dtype=torch.long)
    labels[0, 0, 0, 2:] = torch.tensor([6, 1, 2])
    colours, _, motions = cell_shares(labels, cells=2)
    assert colours[0, 0, :, :, 6].tolist() == [[0, 0.5], [0, 0]]
    assert motions[0, 0, 0, 1].tolist() == [0.5, 0, 0.5, 0, 0]


def test_the_quickstart_pretrains_once_and_writes_its_summary_and_a_moving_picture(
    tiny_language_model, tmp_path, monkeypatch
):
    monkeypatch.setattr(fusion, 'CLIPS', 20)
    encoder = f'model.text_encoder.name={tiny_language_model}'
    main(command := ['quickstart', '--work-dir', str(tmp_path), '--cfg-options', encoder, *BRIEF])
    summary = json.loads((tmp_path / 'summary.json').read_text())
    assert {f'mean_iou_by_{name}' for name in (*ATTRIBUTES, 'motion_reversed')} < set(summary)
    overlay = Image.open(tmp_path / 'overlay.png')
    assert (overlay.width > 1000, overlay.n_frames) == (True, 8)

    pretrained = torch.load(file := tmp_path / 'pretrained/weights.pth')
    trained = torch.load(checkpoint := tmp_path / 'epoch_3.pth')['state_dict']
    for key, weight in pretrained.items():
        assert trained[key].equal(weight) == key.startswith('backbone.'), key
        torch.testing.assert_close(trained[key], weight, atol=1e-3, rtol=0)

    file.unlink()
    main(command)
    assert not file.exists()
    again = json.loads((tmp_path / 'summary.json').read_text())
    assert again | {'seconds': 0} == summary | {'seconds': 0}

    # Its checkpoint also fits the config that it extends.
    outputs = ['--show-dir', str(tmp_path / 'shown'), '--work-dir', str(tmp_path / 'test')]
    options = ['--cfg-options', encoder, f'data_root={tmp_path / "data"}']
    main(['test', 'ftea_tiny_shapes', str(checkpoint), *outputs, *options])
    assert saved_metrics(tmp_path / 'test')['a2d/mean_iou'] == summary['mean_iou']
    assert len(list((tmp_path / 'shown').glob('*.png'))) == 6


def test_the_ablation_trains_four_different_models_and_tabulates_them(
    tiny_language_model, tmp_path
):
    options = '--cfg-options', f'model.text_encoder.name={tiny_language_model}', *BRIEF
    script = 'tools/analysis_tools/ablate_ftea.py'
    output = run(sys.executable, script, '--work-dir', tmp_path, '--seeds', 5, *options)
    for variant in ('FPN', 'FPN+diversity', 'Stacked', 'Stacked+diversity'):
        folder = tmp_path / f'{variant}_5'
        config = load_config(folder / 'ftea_tiny_look-alikes.py')
        assert config.model.mask_decoder.type.startswith(variant.partition('+')[0])
        assert bool(config.model.criterion.loss_diversity) == ('+' in variant)
        scores = json.loads((folder / 'scores.json').read_text())['metrics']
        (row,) = (line for line in output.splitlines() if line.startswith(f'| {variant} |'))
        assert row.endswith(f'| {100 * scores["candidate_overlap"]:.1f} |')
