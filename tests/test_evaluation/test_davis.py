import csv
import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.ndimage import distance_transform_edt

from rvos_mm.datasets.media import read_label_maps
from rvos_mm.evaluation.functional import davis_scores, j_and_f, score_objects

OFFICIAL_NAMES = {'J&F': 'J&F-Mean'} | {
    f'{measure}{ours}': f'{measure}-{theirs}'
    for measure in 'JF'
    for ours, theirs in [('', 'Mean'), ('_recall', 'Recall'), ('_decay', 'Decay')]
}


def tracks(folder):
    labels = read_label_maps(sorted(folder.glob('*.png')))
    return [labels == id_ for id_ in range(1, labels.max() + 1)]


def score_folder(shared, predictions, protocol):
    objects = []
    for folder in sorted((shared / 'data/ref-davis/DAVIS/Annotations/480p').iterdir()):
        predicted = tracks(shared / 'data/davis-results' / predictions / folder.name)
        objects += score_objects(predicted, tracks(folder), protocol=protocol)
    return objects


@pytest.mark.parametrize(
    ('predictions', 'protocol'),
    [
        ('semi-supervised/osvos', 'semi-supervised'),
        ('semi-supervised/osvos', 'unsupervised'),
        ('unsupervised/rvos', 'unsupervised'),
    ],
)
def test_scores_equal_the_official_tools(shared, predictions, protocol):
    expected = json.loads((shared / 'data/davis-results/expected.json').read_text())
    expected = expected[f'{predictions.partition("/")[2]}_{protocol}']
    objects = score_folder(shared, predictions, protocol)
    scores = {OFFICIAL_NAMES[name]: score for name, score in davis_scores(objects).items()}
    assert scores == pytest.approx(expected['global'], abs=1e-6)
    rows = sorted(expected['objects'], key=lambda row: (row['sequence'], row['object']))
    assert [o.f.mean() for o in objects] == pytest.approx([r['F-Mean'] for r in rows], abs=1e-6)


def test_every_frame_equals_the_official_tools(shared):
    with (shared / 'data/davis-results/expected_osvos_per_frame.csv').open() as file:
        expected = [(float(row['J']), float(row['F'])) for row in csv.DictReader(file)]
    objects = score_folder(shared, 'semi-supervised/osvos', 'own-object')
    frames = np.concatenate([np.stack([each.j, each.f], axis=1) for each in objects])
    np.testing.assert_allclose(frames, expected, atol=1e-6)


def test_only_the_unsupervised_protocol_forgives_swapped_objects():
    first, second = np.zeros((2, 3, 20, 20), dtype=bool)
    first[:, 2:6, 2:6] = second[:, 12:16, 12:16] = True
    for protocol, expected in {'own-object': 0, 'unsupervised': 1}.items():
        objects = score_objects([second, first], [first, second], protocol=protocol)
        assert davis_scores(objects)['J&F'] == expected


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
