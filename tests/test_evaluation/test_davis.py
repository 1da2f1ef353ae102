import csv
import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from scipy.ndimage import distance_transform_edt

from rvos_mm.cli import main
from rvos_mm.evaluation.functional import j_and_f, score_objects

OFFICIAL_NAMES = {'J&F': 'J&F-Mean'} | {
    f'{measure}{ours}': f'{measure}-{theirs}'
    for measure in 'JF'
    for ours, theirs in [('', 'Mean'), ('_recall', 'Recall'), ('_decay', 'Decay')]
}


def tracks(folder):
    labels = np.stack([Image.open(path) for path in sorted(folder.glob('*.png'))])
    return [labels == id_ for id_ in range(1, labels.max() + 1)]


def score_folder(shared, predictions):
    objects = []
    for folder in sorted((shared / 'data/ref-davis/DAVIS/Annotations/480p').iterdir()):
        predicted = tracks(shared / 'data/davis-results' / predictions / folder.name)
        objects += score_objects(predicted, tracks(folder))
    return objects


@pytest.mark.parametrize(
    ('predictions', 'protocol'),
    [
        ('semi-supervised/osvos', 'semi-supervised'),
        ('semi-supervised/osvos', None),
        ('unsupervised/rvos', None),
    ],
)
def test_score_command_equals_the_official_tool(shared, predictions, protocol, tmp_path):
    data = shared / 'data'
    command = [
        'score',
        'davis17',
        data / 'davis-results' / predictions,
        '--data-root',
        data / 'ref-davis',
    ]
    command += ['--json', tmp_path / 'out.json', '--csv', tmp_path / 'out.csv']
    main([*map(str, command), *(['--protocol', protocol] if protocol else [])])

    result = json.loads((tmp_path / 'out.json').read_text())
    assert result['protocol'] == (protocol or 'unsupervised')
    assert '8 of 30 videos' in result['caveats']
    expected = json.loads((data / 'davis-results/expected.json').read_text())
    expected = expected[f'{predictions.partition("/")[2]}_{result["protocol"]}']
    scores = {OFFICIAL_NAMES[name]: score for name, score in result['metrics'].items()}
    assert scores == pytest.approx(expected['global'], abs=1e-6)
    with (tmp_path / 'out.csv').open() as file:
        rows = [row for row in csv.DictReader(file) if row['protocol'] == result['protocol']]
    assert sorted(float(row['F']) for row in rows) == pytest.approx(
        sorted(each['F-Mean'] for each in expected['objects']), abs=1e-6
    )


def test_every_frame_equals_the_official_tools(shared):
    with (shared / 'data/davis-results/expected_osvos_per_frame.csv').open() as file:
        expected = [(float(row['J']), float(row['F'])) for row in csv.DictReader(file)]
    objects = score_folder(shared, 'semi-supervised/osvos')
    frames = np.concatenate([np.stack([each.j, each.f], axis=1) for each in objects])
    np.testing.assert_allclose(frames, expected, atol=1e-6)


def f_by_distances(predicted, true):
    def boundary(mask):
        padded = np.pad(mask, ((0, 1), (0, 1)), mode='edge')
        return (mask != padded[:-1, 1:]) | (mask != padded[1:, :-1]) | (mask != padded[1:, 1:])

    ours, theirs = boundary(predicted), boundary(true)
    if not (ours.any() and theirs.any()):
        return float(ours.any() == theirs.any())
    radius = math.ceil(0.008 * math.hypot(*true.shape))
    precision = np.mean(distance_transform_edt(~theirs)[ours] <= radius)
    recall = np.mean(distance_transform_edt(~ours)[theirs] <= radius)
    return 2 * precision * recall / max(precision + recall, 1e-12)


@given(arrays(bool, (3, 7, 9), elements=st.booleans()))
def test_f_equals_a_calculation_by_distances(masks):
    predicted, true, void = masks
    expected = f_by_distances(predicted & ~void, true & ~void)
    assert j_and_f(predicted, true, void)[1] == pytest.approx(expected)


@given(
    st.lists(st.tuples(st.integers(0, 299), st.integers(0, 399)), min_size=2, max_size=2),
    st.integers(-6, 6),
    st.integers(-6, 6),
)
def test_single_pixels_are_matched_within_the_disc(points, down, right):
    predicted, true = np.zeros((2, 300, 400), dtype=bool)
    for y, x in points:
        true[y, x] = predicted[(y + down) % 300, (x + right) % 400] = True
    j, f = j_and_f(predicted, true)
    assert j == (predicted & true).sum() / (predicted | true).sum()
    assert f == pytest.approx(f_by_distances(predicted, true))


def test_empty_and_wholly_void_frames():
    empty, full = np.zeros((9, 9), dtype=bool), np.ones((9, 9), dtype=bool)
    assert j_and_f(empty, empty) == j_and_f(np.eye(9) > 0, empty, void=full) == (1, 1)
    assert j_and_f(np.eye(9) > 0, empty) == (0, 0)
