"""``rvos-mm refine``: layouts, going on after an interruption, and harming no file."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from rvos_mm.cli import main
from rvos_mm.masks.tracks import MaskTrack
from rvos_mm.postprocessing import SAM2Refiner
from rvos_mm.readers import BENCHMARKS


@pytest.fixture(autouse=True)
def calls(monkeypatch):
    """In place of SAM 2, masks are turned upside down, so that those of `flipped` become true."""

    def flip(self, objects, frames, progress):
        calls.append(frames)
        assert all(each.masks.shape == (len(frames), *frames.size()) for each in objects)
        note = dict(refined_frames=1, kept_frames=[[0, 0]], summary='Kept one.')
        return [
            replace(each, masks=MaskTrack.of(each.masks[:, ::-1]), notes=dict(SAM2Refiner=note))
            for each in objects
        ]

    calls = []
    monkeypatch.setattr(SAM2Refiner, 'sam', None)
    monkeypatch.setattr(SAM2Refiner, '__call__', flip)
    return calls


def flipped(dataset, root, folder, label_sets=()):
    """Save the truth upside down, as masks of expressions or as sets of label maps."""
    for video in BENCHMARKS[dataset](root).find_all():
        objects = video.read_objects(range(len(video.key_frames)))
        labels = sum(id_ * objects.track([id_]).astype(np.uint8) for id_ in objects.ids)
        tracks = {folder / name / video.id: labels for name in label_sets} or {
            folder / video.id / each.id: objects.track(each.object_ids)
            for each in video.expressions
        }
        for place, track in tracks.items():
            place.mkdir(parents=True, exist_ok=True)
            for name, mask in zip(video.frame_names, track, strict=True):
                Image.fromarray(mask[::-1]).save(place / f'{name}.png')
    return folder


def refine(dataset, root, given, out, *options):
    main(['refine', dataset, str(given), '--data-root', str(root), '--out', str(out), *options])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob('*') if path.is_file()}


@pytest.mark.parametrize(
    ('dataset', 'label_sets', 'metric'),
    [
        ('davis17', [''], 'J&F'),
        ('davis17', [f'anno_{number}' for number in range(4)], 'J&F'),
        ('ytvos', [], 'J&F'),
        ('custom', [''], 'J&F'),
        ('a2d', [], 'mean_iou'),
    ],
)
def test_score_reads_the_result_with_a_caveat(
    generated_data, tmp_path, dataset, label_sets, metric
):
    given = flipped(dataset, generated_data, tmp_path / 'given', label_sets)
    refine(dataset, generated_data, given, out := tmp_path / 'out')
    options = ['--data-root', generated_data, '--json', tmp_path / 'scores.json', '--workers', 1]
    main(list(map(str, ['score', dataset, out, *options])))
    scores = json.loads((tmp_path / 'scores.json').read_text())
    assert scores['metrics'][metric] == 1 and 'refined by SAM 2' in scores['caveats']


def test_ids_survive_and_no_true_mask_is_needed(generated_data, tmp_path, capsys):
    given = flipped('davis17', generated_data, tmp_path / 'given', [''])
    for path in given.glob('*/*.png'):
        Image.fromarray(np.array(Image.open(path)) * 3).save(path)
    root = shutil.copytree(generated_data / 'ref-davis', tmp_path / 'ref-davis')
    shutil.rmtree(root / 'DAVIS/Annotations')
    refine('davis17', root, given, out := tmp_path / 'out')
    for path in given.glob('*/*.png'):
        result = np.array(Image.open(out / path.relative_to(given)))
        assert (result[::-1] == np.array(Image.open(path))).all()
    notes = json.loads(next(out.glob('*/notes.json')).read_text())['objects']
    assert [(each['id'], each['kept_frames']) for each in notes] == [
        (id_, [[0, 0]]) for id_ in (3, 6, 9, 12)
    ]
    assert 'object 12: Kept one.' in capsys.readouterr().out


def test_a_second_run_goes_on_but_never_mixes_runs(generated_data, tmp_path, calls):
    given, out = flipped('ytvos', generated_data, tmp_path / 'given'), tmp_path / 'out'
    first, _ = sorted(each.name for each in given.iterdir())
    refine('ytvos', generated_data, given, out, '--videos', first)
    refine('ytvos', generated_data, given, out)
    assert len(calls) == 2 and len(list(out.glob('*/notes.json'))) == 2

    before = contents(out)
    with pytest.raises(SystemExit, match='with other settings'):
        refine('ytvos', generated_data, given, out, '--sam-size', '256')
    mask = next((given / first).glob('*/*.png'))
    Image.new('1', Image.open(mask).size).save(mask)
    with pytest.raises(SystemExit, match='other predictions'):
        refine('ytvos', generated_data, given, out)
    assert contents(out) == before


@pytest.mark.parametrize('out', ['given', 'given/refined', 'link', '.', 'mine', 'mine/about.json'])
def test_nothing_of_the_users_is_touched(generated_data, tmp_path, calls, out):
    given = flipped('ytvos', generated_data, tmp_path / 'given')
    (tmp_path / 'link').symlink_to(given)
    (tmp_path / 'mine').mkdir()
    (tmp_path / 'mine/about.json').write_text('{}')
    before = contents(tmp_path)
    with pytest.raises(SystemExit, match='Error: '):
        refine('ytvos', generated_data, given, tmp_path / out)
    assert contents(tmp_path) == before and not calls
