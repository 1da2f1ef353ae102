import json

import numpy as np
import pytest
import torch
from PIL import Image
from pycocotools import mask as coco_mask
from tqdm import tqdm

from rvos_mm.apis import MaskTrack, RVOSInferencer
from rvos_mm.cli import main
from rvos_mm.datasets.moving_shapes import write_video
from rvos_mm.errors import CheckpointError, DataError
from tests.helpers import save_checkpoint

TEXTS = ['the red circle', 'the blue square moving left']


@pytest.fixture
def frames():
    blocks = np.random.default_rng(0).integers(256, size=(7, 6, 10, 3), dtype=np.uint8)
    return blocks.repeat(8, axis=1).repeat(8, axis=2)


@pytest.fixture
def inferencer(tiny_checkpoint):
    return RVOSInferencer(checkpoint=tiny_checkpoint, device='cpu')


@pytest.fixture(params=['ftea', 'referformer', 'neg'])
def any_config(request, tiny_config, tiny_pairs_config):
    return tiny_config if request.param == 'ftea' else tiny_pairs_config(request.param)


@pytest.mark.parametrize('settings', [dict(), dict(window=3), dict(window=3, lookahead=2)])
def test_masks_equal_those_of_the_test_command(any_config, frames, tmp_path, settings):
    write_video((videos := mkdir(tmp_path / 'data/videos')) / 'v.mp4', frames)
    for number in range(len(frames)):
        Image.new('L', (80, 48), 1).save(mkdir(tmp_path / 'data/masks/v') / f'{number}.png')
    rows = ['video,objects,expression', *(f'v,1,{text}' for text in TEXTS)]
    (tmp_path / 'data/val.csv').write_text('\n'.join(rows))
    pipeline = [dict(type='ResizeClip', short_side=40, with_masks=False), dict(type='PackClip')]
    any_config.test_dataloader.dataset = dict(
        type='CustomVideosDataset', data_root=str(videos.parent), test_mode=True, pipeline=pipeline
    )
    any_config.model.test_cfg.update(all_queries=False, **settings)
    any_config.dump(config := str(tmp_path / 'config.py'))
    checkpoint = save_checkpoint(any_config, tmp_path / 'weights.pth')

    main(['test', config, str(checkpoint), '--out', str(tmp_path / 'out.json')])
    records = json.loads((tmp_path / 'out.json').read_text())
    results = RVOSInferencer(config, checkpoint)(videos / 'v.mp4', TEXTS)
    for record, result in zip(records, results, strict=True):
        assert result.masks.rles == [rle for (rle,) in record['masks']]
        assert result.frame_scores == pytest.approx(np.ravel(record['scores']))
    assert 0 < np.mean([np.mean(result.masks) for result in results]) < 1


def mkdir(path):
    path.mkdir(parents=True, exist_ok=True)
    return path


def test_texts_in_one_call_equal_separate_calls_and_the_best_slice_of_forward_clip(
    any_config, frames, tmp_path
):
    any_config.test_dataloader.dataset.pipeline = [dict(type='PackClip')]
    inferencer = RVOSInferencer(checkpoint=save_checkpoint(any_config, tmp_path / 'w.pth'))
    texts = [*TEXTS, ['the green triangle moving up', 'white']]
    model, pixels = inferencer.model, torch.from_numpy(frames).permute(0, 3, 1, 2)
    (clip,) = model.data_preprocessor(dict(inputs=[pixels]))['inputs']
    for text, together in zip(texts, inferencer(frames, texts), strict=True):
        (alone,) = inferencer(frames, [text])
        with torch.no_grad():
            scores, logits = (each[0].cpu() for each in model.forward_clip(clip, [text]))
        scores = (scores.softmax(-1) if scores.shape[-1] == 2 else scores.sigmoid())[..., 0]
        best = scores.mean(dim=0).argmax()
        expected = torch.nn.functional.interpolate(logits, (48, 80), mode='bilinear')[:, best]
        clear = (expected.abs() > 1e-4 * expected.abs().max()).numpy()
        for result in (together, alone):
            assert result.text == text
            assert result.frame_scores == pytest.approx(scores[:, best].numpy(), abs=1e-4)
            assert (np.asarray(result.masks) == (expected > 0).numpy())[clear].all()


@pytest.mark.parametrize(
    'index', [2, -1, slice(1, 4), [0, 3], (1, 2), (slice(None), 3, 1), (..., 0), slice(0, 0)]
)
def test_masks_index_like_an_array(index):
    array = np.random.default_rng(0).random((5, 4, 6)) > 0.5
    track = MaskTrack([coco_mask.encode(np.asfortranarray(mask)) for mask in array])
    np.testing.assert_array_equal(track[index], array[index], strict=True)
    assert track.shape == array.shape


@pytest.mark.parametrize(
    ('texts', 'message'),
    [
        ([], 'Give 1 to 64'),
        (['a'] * 65, 'not 65'),
        (['a', ' '], 'Text 2 is empty'),
        ([[]], 'Text 1 is empty'),
        ([3], 'not made of sentences'),
        (['red ' * 99], 'takes at most 64'),
    ],
)
def test_bad_texts_are_named(inferencer, frames, texts, message):
    with pytest.raises(DataError, match=message):
        inferencer(frames, texts)


@pytest.mark.parametrize('place', ['model', 'pipeline'])
def test_a_stored_config_cannot_run_code(tiny_checkpoint, tmp_path, place):
    checkpoint = torch.load(tiny_checkpoint)
    config, call = checkpoint['rvos_mm']['config'], dict(type='os.mkdir', path=str(tmp_path / 'x'))
    if place == 'model':
        config['model']['kernel_head'] = call
    else:
        config['test_dataloader']['dataset']['pipeline'].insert(0, call)
    torch.save(checkpoint, tiny_checkpoint)
    with pytest.raises(CheckpointError, match=r"names 'os\.mkdir'"):
        RVOSInferencer(checkpoint=tiny_checkpoint)
    assert not (tmp_path / 'x').exists()


def test_a_users_sentence_is_lower_cased_whatever_the_recipe(tiny_config, frames, tmp_path):
    tiny_config.model.test_cfg.text_as_written = True
    checkpoint = save_checkpoint(tiny_config, tmp_path / 'weights.pth')
    for config in (None, tiny_config):
        lower, upper = RVOSInferencer(config, checkpoint)(
            frames, ['the red circle', 'The RED Circle']
        )
        assert lower.frame_scores == pytest.approx(upper.frame_scores)
    kept = RVOSInferencer(None, checkpoint, cfg_options={'model.test_cfg.text_as_written': True})
    lower, upper = kept(frames, ['the red circle', 'The RED Circle'])
    assert lower.frame_scores != pytest.approx(upper.frame_scores)


def test_min_score_empties_just_the_frames_below_it(inferencer, frames):
    (plain,) = inferencer(frames, TEXTS[:1])
    middle = float(np.median(plain.frame_scores))
    (result,) = inferencer(frames, TEXTS[:1], min_score=middle)
    kept = plain.frame_scores >= middle
    assert plain.found.all() and 0 < kept.sum() < len(kept)
    assert result.found.tolist() == kept.tolist()
    assert (result.masks[:][kept] == plain.masks[:][kept]).all()


def test_size_sets_what_the_model_sees_but_not_the_masks_size(tiny_checkpoint, frames):
    inferencer, seen = RVOSInferencer(checkpoint=tiny_checkpoint, size=96), []
    inferencer.model.backbone.register_forward_pre_hook(lambda _, args: seen.append(args[0].shape))
    assert inferencer(frames, TEXTS)[0].masks.shape == (7, 48, 80)
    assert seen == [(1, 3, 7, 96, 160)]


def test_the_bar_moves_within_a_window_and_ends_full(any_config, frames, tmp_path, monkeypatch):
    inferencer = RVOSInferencer(checkpoint=save_checkpoint(any_config, tmp_path / 'w.pth'))
    shown, update = [], tqdm.update
    monkeypatch.setattr(tqdm, 'update', lambda bar, n: (update(bar, n), shown.append(bar.n)))
    with_bar, without = (inferencer(frames, TEXTS, progress)[0] for progress in (True, False))
    assert with_bar.masks == without.masks
    assert shown[-1] == pytest.approx(len(frames))
    assert 0 <= np.diff(shown).min() <= np.diff(shown).max() < len(frames) / 3


@pytest.mark.parametrize(('length', 'windows'), [(66, [40, 26]), (43, [40, 8]), (5, [5])])
def test_a_last_window_borrows_only_the_frames_that_motion_needs(inferencer, length, windows):
    seen = []
    inferencer.model.backbone.register_forward_pre_hook(lambda _, x: seen.append(x[0].shape[2]))
    (result,) = inferencer(np.zeros((length, 32, 32, 3), np.uint8), ['red'])
    assert (seen, len(result.masks)) == (windows, length)
