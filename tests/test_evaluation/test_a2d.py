import json

import numpy as np
import pytest
from pycocotools import mask as coco_mask

from rvos_mm.evaluation.functional import a2d_scores, candidate_overlaps


def rle(mask):
    return coco_mask.encode(np.asfortranarray(mask, dtype=np.uint8))


def test_scores_equal_the_reference_on_shifted_real_masks(shared):
    folder = shared / 'data' / 'a2d_sentences'
    truth = json.loads((folder / 'a2d_sentences_test_annotations_in_coco_format.json').read_text())
    samples = []
    for i, annotation in enumerate(truth['annotations']):
        mask, shifted = coco_mask.decode(annotation['segmentation']), []
        for q in range(3):
            pixels = (i * (q + 1) + 5 * q) % 23
            moved = np.roll(mask, pixels, axis=1)
            moved[:, :pixels] = 0
            shifted.append(rle(moved))
        scores = (37 * i + 411 * np.arange(3)) % 1009 / 1009
        samples.append(
            candidate_overlaps(annotation['image_id'], shifted, scores, annotation['segmentation'])
        )
    expected = json.loads((folder / 'expected_metrics_shifted.json').read_text())
    assert a2d_scores(samples) == pytest.approx(expected, abs=1e-6)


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
