import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
from mmengine.dataset import pseudo_collate
from PIL import Image
from pycocotools import mask as coco_mask

from rvos_mm.apis import MaskTrack, RVOSInferencer
from rvos_mm.cli import main
from rvos_mm.datasets import stream
from rvos_mm.errors import ConfigError
from rvos_mm.registry import DATASETS, TASK_UTILS, build_part
from tests.helpers import build_model, perturbed, save_checkpoint, saved_metrics

LENGTH = 30


@TASK_UTILS.register_module()
class KeepBright:
    """Gives every object the bright pixels of the original frames."""

    caveat = 'bright'

    def __init__(self, drop=0, factor=1):
        self.drop = drop
        self.factor = factor

    def __call__(self, objects, frames, progress=False):
        masks = MaskTrack.of(frame.pixels[..., 0] > 128 for frame in frames)
        return [
            replace(
                each,
                masks=masks,
                frame_scores=self.factor * each.frame_scores,
                notes=dict(bright=True),
            )
            for each in objects[self.drop :]
        ]


@pytest.fixture
def config(tiny_config, tmp_path):
    """Tests on one video in which a white square, the object of two sentences, moves."""
    root = tmp_path / 'data'
    for folder in ('videos/v', 'masks/v'):
        (root / folder).mkdir(parents=True)
    for number in range(LENGTH):
        mask = np.zeros((48, 80), np.uint8)
        mask[8:24, number : number + 16] = 1
        Image.fromarray(mask * 255).convert('RGB').save(root / f'videos/v/{number}.png')
        Image.fromarray(mask).save(root / f'masks/v/{number}.png')
    (root / 'val.csv').write_text('video,objects,expression\nv,1,the square\nv,1,white\n')
    pipeline = [dict(type='ResizeClip', short_side=32), dict(type='PackClip')]
    tiny_config.test_dataloader.dataset = dict(
        type='CustomVideosDataset', data_root=str(root), test_mode=True, pipeline=pipeline
    )
    tiny_config.test_evaluator = dict(type='DAVISMetric')
    tiny_config.model.test_cfg = dict(window=4)
    return tiny_config


def predict(model, config):
    item = build_part(DATASETS, config.test_dataloader.dataset)[0]
    with torch.no_grad():
        (sample,) = model.test_step(pseudo_collate([pickle.loads(pickle.dumps(item))]))
    return sample


def test_a_long_video_streams_with_the_same_masks_and_is_read_as_needed(config, monkeypatch):
    model = perturbed(build_model(config))
    whole = predict(model, config)
    assert 'gt_instances' not in whole

    monkeypatch.setattr(stream, 'FRAMES_AHEAD', 3)
    read, read_by_window, transformed = [], [], stream._transformed
    monkeypatch.setattr(
        stream, '_transformed', lambda *args: (read.append(1) or x for x in transformed(*args))
    )
    model.backbone.register_forward_hook(lambda *_: read_by_window.append(len(read)))
    assert predict(model, config).pred_instances.masks == whole.pred_instances.masks
    assert len(read) == LENGTH
    assert all(count <= 4 * (window + 1) + 6 for window, count in enumerate(read_by_window))


@pytest.mark.parametrize(('pairs', 'largest'), [(1, 1), (3, 3), (8, 8)])
def test_frames_per_pass_bounds_a_pass_and_changes_no_score(config, pairs, largest):
    weights = perturbed(reference := build_model(config)).state_dict()
    model, passes = build_model(config, test_cfg__frames_per_pass=pairs), []
    model.load_state_dict(weights)
    model.mask_decoder.register_forward_hook(lambda _, args, output: passes.append(len(output)))
    ours, expected = (predict(each, config) for each in (model, reference))
    assert max(passes) == largest
    torch.testing.assert_close(ours.pred_instances.scores, expected.pred_instances.scores)
    assert np.mean(ours.predicted_masks(1)[:] != expected.predicted_masks(1)[:]) < 1e-4


def test_a_post_processor_reaches_the_metric_the_saved_file_and_the_inferencer(config, tmp_path):
    config.dump(file := str(tmp_path / 'config.py'))
    checkpoint, out = save_checkpoint(config, tmp_path / 'weights.pth'), tmp_path / 'out.json'
    step = 'model.test_cfg.postprocess.type'
    main(['test', file, str(checkpoint), '--out', str(out), '--cfg-options', f'{step}=KeepBright'])
    assert saved_metrics(tmp_path / 'run')['own-object/J&F (bright)'] == 1
    for record in json.loads(out.read_text()):
        assert [coco_mask.area(rle) for (rle,) in record['masks']] == [256] * LENGTH

    inferencer = RVOSInferencer(file, checkpoint, cfg_options={step: 'KeepBright'})
    (result,) = inferencer(tmp_path / 'data/videos/v', ['red'])
    assert result.boxes.tolist() == [[number, 8, 16, 16] for number in range(LENGTH)]
    assert result.notes == dict(bright=True)


def test_exclusive_holds_after_post_processing(config):
    options = dict(exclusive=True, postprocess=[dict(type='KeepBright')])
    sample = predict(build_model(config, test_cfg=options), config)
    first, second = (sample.predicted_masks(index)[:] for index in range(2))
    assert not (first & second).any()
    assert (first | second).sum() == 256 * LENGTH


@pytest.mark.parametrize('factor', [0, 0.01])
def test_a_processed_track_stays_the_answer_when_its_scores_are_lowered(config, factor):
    options = dict(all_queries=True, postprocess=dict(type='KeepBright', factor=factor))
    sample = predict(perturbed(build_model(config, test_cfg=options)), config)
    assert [sample.predicted_masks(index)[:].sum() for index in range(2)] == [256 * LENGTH] * 2


def test_a_post_processor_that_loses_an_object_is_named(config):
    model = build_model(config, test_cfg__postprocess=dict(type='KeepBright', drop=1))
    with pytest.raises(
        ConfigError, match='KeepBright must return a Segmentation for each of its 2'
    ):
        predict(model, config)


@pytest.mark.parametrize('precision', ['float32', 'bfloat16'])
def test_the_network_runs_in_the_precision_that_is_asked_for(config, precision):
    model, seen = build_model(config, test_cfg__precision=precision), set()
    model.kernel_head.register_forward_hook(lambda _, args, output: seen.add(output.dtype))
    predict(model, config)
    assert seen == {getattr(torch, precision)}
