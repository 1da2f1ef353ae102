import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from rvos_mm.cli import main
from rvos_mm.evaluation.functional import a2d_scores, candidate_overlaps
from tests.formats import rle


def shifted_results(truth):
    """Three candidates for each real mask, as the reference scores were made."""
    for i, annotation in enumerate(truth):
        mask = coco_mask.decode(annotation['segmentation'])
        for q in range(3):
            pixels = (i * (q + 1) + 5 * q) % 23
            moved = np.roll(mask, pixels, axis=1)
            moved[:, :pixels] = 0
            score = (37 * i + 411 * q) % 1009 / 1009
            yield dict(image_id=annotation['image_id'], segmentation=rle(moved), score=score)


@pytest.mark.parametrize('dataset', ['a2d', 'jhmdb'])
def test_score_command_equals_the_reference_on_real_masks(shared, dataset, tmp_path):
    folder = shared / 'data' / f'{dataset}_sentences'
    (truth,) = folder.glob('*_in_coco_format.json')
    results = list(shifted_results(json.loads(truth.read_text())['annotations']))
    (tmp_path / 'results.json').write_text(json.dumps(results))
    options = ['--data-root', str(folder), '--json', str(tmp_path / 'out.json'), '--breakdown']
    main(['score', dataset, str(tmp_path / 'results.json'), *options])

    result = json.loads((tmp_path / 'out.json').read_text())
    expected = json.loads((folder / 'expected_metrics_shifted.json').read_text())
    assert (result['protocol'], result['caveats']) == ('all-queries', [])
    assert result['metrics'] == pytest.approx(expected, abs=1e-6)
    if dataset == 'a2d':  # the published number of A2Dre's frames
        assert result['breakdowns']['A2Dre category']['non-trivial']['samples'] == 1205


@settings(max_examples=25)
@given(
    arrays(bool, (4, 3, 3, 3), elements=st.booleans()),
    arrays(int, (4, 2), elements=st.integers(0, 3)),
)
def test_map_equals_pycocotools_with_ties_and_empty_masks(masks, scores):
    truth, results = COCO(), []
    truth.dataset = dict(info={}, images=[], annotations=[], categories=[dict(id=1)])
    samples = []
    for i, (true, *candidates) in enumerate(masks):
        truth.dataset['images'].append(dict(id=i, height=3, width=3))
        mask = dict(segmentation=rle(true), area=true.sum(), iscrowd=0)
        truth.dataset['annotations'].append(dict(id=i + 1, image_id=i, category_id=1, **mask))
        rles = list(map(rle, candidates))
        results += [
            dict(image_id=i, category_id=1, segmentation=r, score=s)
            for r, s in zip(rles, scores[i], strict=True)
        ]
        samples.append(candidate_overlaps(str(i), rles, scores[i], rle(true)))
    truth.createIndex()
    reference = COCOeval(truth, truth.loadRes(results), 'segm')
    reference.evaluate()
    reference.accumulate()
    reference.summarize()
    assert a2d_scores(samples)['mAP'] == pytest.approx(reference.stats[0])


def test_map_counts_every_candidate_but_iou_only_the_best():
    true = np.eye(8)
    sample = candidate_overlaps('a', [rle(1 - true), rle(true)], np.array([0.9, 0.1]), rle(true))
    scores = a2d_scores([sample])
    assert scores['mAP'] == pytest.approx(0.5)
    assert scores['mAP_best_query_only'] == 0
    assert scores['mean_iou'] == pytest.approx(0, abs=1e-6)


def test_precision_is_strictly_above_its_threshold():
    true, half = np.ones((20, 20)), np.ones((20, 20))
    half[10:] = 0
    scores = a2d_scores([candidate_overlaps('a', [rle(half)], np.ones(1), rle(true))])
    assert (scores['mean_iou'], scores['P@0.5'], scores['AP50']) == (0.5, 0, 1)
