import json
import shutil

import numpy as np
import pytest
import torch
from PIL import Image
from pycocotools import mask as coco_mask

from rvos_mm.apis import MaskTrack, RVOSInferencer, save_results
from rvos_mm.cli import main
from rvos_mm.datasets.moving_shapes import write_video
from rvos_mm.errors import CheckpointError, DataError, OutputError
from rvos_mm.video import open_footage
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


def test_segment_writes_matching_files_and_keeps_a_sentence_as_text(
    tiny_checkpoint, frames, tmp_path
):
    write_video(video := tmp_path / 'my clip 犬.mp4', frames)
    out, sentence = tmp_path / 'out put', '<b>a/b</b> "c"'
    command = ['segment', str(video), '--checkpoint', str(tiny_checkpoint), '--out', str(out)]
    main([*command, '--text', sentence, '--text', '../../x', '--also', 'red', '--cutouts'])

    summary = json.loads((out / 'results.json').read_text())
    assert [each['text'] for each in summary['objects']] == [sentence, ['../../x', 'red']]
    assert sorted(path.name for path in (out / 'masks').iterdir()) == ['0-b-a-b-b-c', '1-x-red']
    assert [frame.time for frame in open_footage(out / 'overlay.mp4')] == [i / 8 for i in range(7)]
    for each in summary['objects']:
        mask = coco_mask.decode(each['masks'][6]) * 255
        assert (np.array(Image.open(out / 'masks' / each['folder'] / '00006.png')) == mask).all()
        cutout = np.array(Image.open(out / 'cutouts' / each['folder'] / '00006.png'))
        assert (cutout[..., 3] == mask).all()
        assert not cutout[mask == 0].any()
        rows, columns = mask.nonzero()
        assert each['boxes'][6] == [
            columns.min(),
            rows.min(),
            np.ptp(columns) + 1,
            np.ptp(rows) + 1,
        ]

    with pytest.raises(SystemExit, match='--overwrite'):
        main([*command, '--text', 'red'])
    (out / 'notes.txt').touch()
    main([*command, '--text', 'red', '--overwrite'])
    kept = {'masks', 'notes.txt', 'overlay.mp4', 'results.json'}
    assert {path.name for path in out.iterdir()} == kept
    assert [path.name for path in (out / 'masks').iterdir()] == ['0-red']
    with pytest.raises(OutputError, match='would replace their input'):
        save_results(out / 'overlay.mp4', [], out, overwrite=True)


def test_a_users_own_masks_folder_is_never_replaced(inferencer, frames, tmp_path):
    mkdir(tmp_path / 'data/masks')
    with pytest.raises(OutputError, match='is no earlier result'):
        save_results(frames, inferencer(frames, TEXTS), tmp_path / 'data', overwrite=True)


def test_a_failed_run_leaves_the_earlier_results(inferencer, frames, tmp_path):
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(mkdir(tmp_path / 'frames') / f'{number}.png')
    results = inferencer(tmp_path / 'frames', TEXTS)
    save_results(tmp_path / 'frames', results, out := tmp_path / 'out')
    before = {path: path.read_bytes() for path in out.rglob('*.*')}
    shutil.copy(__file__, tmp_path / 'frames/5.png')
    with pytest.raises(DataError, match=r'5\.png cannot be read'):
        save_results(tmp_path / 'frames', results[:1], out, overwrite=True)
    assert {path: path.read_bytes() for path in out.rglob('*.*')} == before


def test_an_image_gets_a_picture(inferencer, frames, tmp_path):
    Image.fromarray(frames[0]).resize((3840, 2160)).save(image := tmp_path / 'photo.jpg')
    save_results(image, results := inferencer(image, 'the red circle'), tmp_path / 'out')
    assert results[0].masks.shape == (1, 2160, 3840)
    assert Image.open(tmp_path / 'out/overlay.png').size == (3840, 2160)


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
