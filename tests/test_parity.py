"""The originals' outputs on seeded weights, stage by stage."""

import json
import runpy

import numpy as np
import pytest
import torch
from mmengine.structures import InstanceData

from rvos_mm.apis import init_model
from rvos_mm.checkpoints.released import convert_released, identify_release
from rvos_mm.cli import main
from rvos_mm.errors import CheckpointError
from rvos_mm.registry import MODELS
from rvos_mm.structures import Expression, RVOSDataSample

CASES = {
    'mttr_vswin-t': ('mttr_swin-t_a2d', 22_434_824),
    'ftea_vswin-t': ('ftea_swin-t_a2d_authors', 21_617_800),
    'referformer_vswin-t': ('referformer_video-swin-t_ytvos', 52_442_469),
    'referformer_r50': ('referformer_r50_ytvos', 51_616_575),
    'referformer_swin-t': ('referformer_swin-t_ytvos', 52_118_841),
}


class Case:
    def __init__(self, name, parity_dir, folder):
        self.name = name
        self.seeded = runpy.run_path(str(parity_dir / 'seeded.py'))
        self.inputs = json.loads((parity_dir / 'inputs.json').read_text())
        self.expected = np.load(parity_dir / f'{name}.npz')
        self.checkpoint = folder / f'{name}.pth.tar'
        torch.save(self.seeded['checkpoint'](name), self.checkpoint)
        self.model = init_model(CASES[name][0], self.checkpoint, device='cpu')

    def frames(self, clip):
        return self.seeded['clip'](clip['name'], clip['frames'], clip['height'], clip['width'])

    def sample(self, clip):
        masks = self.seeded['object_masks'](clip['boxes'], clip['height'], clip['width'])
        return RVOSDataSample(
            key_frames=list(range(clip['frames'])),
            img_shape=(clip['height'], clip['width']),
            expressions=[Expression('0', clip['text'], (clip['referred'],))],
            gt_instances=InstanceData(
                ids=list(range(len(masks))), masks=masks, visible=masks.flatten(2).any(dim=2)
            ),
        )

    def batch(self):
        clips = self.inputs['batch']
        settings = {**self.model.cfg.model.data_preprocessor, 'mean': [0.0] * 3, 'std': [1.0] * 3}
        batch = MODELS.build(settings)(dict(inputs=list(map(self.frames, clips))), training=True)
        return batch['inputs'], list(map(self.sample, clips))

    @torch.no_grad()
    def record(self, run):
        """Call ``run``; return its result, and the inner stages cut as in the stored outputs."""
        seen = {}
        hooks = [
            getattr(self.model, name).register_forward_hook(
                lambda module, args, output, name=name: seen.update({name: output})
            )
            for name in ('backbone', 'transformer', 'mask_decoder')
        ]
        result = run()
        for hook in hooks:
            hook.remove()
        memory, queries, *boxes = seen['transformer']
        stages = {
            f'backbone{i}': x.transpose(1, 2)[:, :, :4] for i, x in enumerate(seen['backbone'])
        }
        if boxes:  # ReferFormer, whose memory has several levels
            memory, stages['boxes'] = memory[0], boxes[0][-1]
        stages['memory'] = memory[:, :, :4]
        stages['queries'] = queries[..., :5, :16]
        stages['mask_features'] = seen['mask_decoder'].unflatten(0, memory.shape[:2])[:, :, :2]
        return result, stages

    def assert_equals_original(self, run, outputs):
        assert {f'{run}/{name}' for name in outputs} == {
            k for k in self.expected if k.startswith(run)
        }
        for name, ours in outputs.items():
            theirs = self.expected[f'{run}/{name}']
            assert ours.shape == theirs.shape, name
            assert np.abs(ours.numpy() - theirs).max() <= 1e-4 * np.abs(theirs).max(), name


@pytest.fixture(scope='module', params=CASES)
def case(request, shared, tmp_path_factory):
    case = Case(request.param, shared / 'parity', tmp_path_factory.mktemp('parity'))
    yield case
    case.checkpoint.unlink()


def test_single_clip(case):
    (clip,) = case.inputs['single']
    tracks, stages = case.record(lambda: case.model.forward_clip(case.frames(clip), [clip['text']]))
    stages |= dict(score_logits=tracks.score_logits, mask_logits=tracks.mask_logits[:, :, :5])
    case.assert_equals_original('single', stages)


def test_padded_batch_and_losses(case):
    inputs, samples = case.batch()
    candidates, stages = case.record(lambda: case.model(inputs, samples, mode='tensor'))
    losses, _ = case.record(lambda: case.model(inputs, samples, mode='loss'))
    stages['score_logits'] = candidates.score_logits[-1]
    stages['mask_logits'] = case.model.draw_masks(candidates.last_layer())[0, :, :, :5]
    case.assert_equals_original('batch', stages | losses)


def test_gradients(case, shared):
    norms = json.loads((shared / f'parity/{case.name}.gradients.json').read_text())
    # The converter renames the keys. Each stands for its norm, in a tensor of the right shape.
    seeded = json.loads((shared / f'parity/{case.name}.json').read_text())['seeded']
    shapes = {key: shape for key, (shape, *_) in seeded.items()}
    released = {
        key: torch.tensor(norms.get(key, -1.0)).expand(shape) for key, shape in shapes.items()
    }
    converted = convert_released(released, identify_release(released))
    renamed = {key: float(weight.flatten()[0]) for key, weight in converted.items()}
    expected = {key: norm for key, norm in renamed.items() if norm >= 0}

    sum(case.model(*case.batch(), mode='loss').values()).backward()
    ours = {key: p.grad.norm() for key, p in case.model.named_parameters() if p.grad is not None}
    case.model.zero_grad()
    assert ours.keys() == expected.keys()
    floor = 1e-5 * max(expected.values())
    assert {
        key for key, norm in expected.items() if abs(ours[key] - norm) > 5e-3 * norm + floor
    } == set()


def test_parameter_count(case):
    sizes = [p.numel() for name, p in case.model.named_parameters() if 'language_model' not in name]
    assert sum(sizes) == CASES[case.name][1]


def test_paper_config_refuses_the_file_and_names_the_config_that_fits(case):
    with pytest.raises(CheckpointError, match=f'fits configs/.*/{CASES[case.name][0]}.py'):
        init_model('ftea_swin-t_a2d', case.checkpoint)


def test_segments_a_real_video_with_no_config(case, shared, tmp_path, capsys):
    video = shared / 'data/videos/video_90.mov'
    small = '--cfg-options', 'test_dataloader.dataset.pipeline.0.short_side=64'
    options = '--checkpoint', case.checkpoint, '--out', tmp_path, *small
    main(['segment', str(video), '--text', 'a dog', *map(str, options)])
    recipe = CASES[case.name][0].replace('a2d', 'ytvos')
    assert f'{recipe} (assumed' in capsys.readouterr().out
    summary = json.loads((tmp_path / 'results.json').read_text())
    assert summary['settings']['recipe'].startswith(recipe)
    assert [rle['size'] for rle in summary['objects'][0]['masks']] == [[568, 320]] * 3
