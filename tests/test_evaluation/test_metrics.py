import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import torch
from mmengine.evaluator import Evaluator
from mmengine.structures import InstanceData

from rvos_mm.annotated_video import Video
from rvos_mm.errors import ConfigError, DataError, OutputError
from rvos_mm.evaluation.metrics import A2DMetric, DAVISMetric, DumpPredictions
from rvos_mm.expressions import Expression
from rvos_mm.masks.sources import Outlines
from rvos_mm.structures import RVOSDataSample
from tests.formats import rle

MASKS = np.zeros((2, 20, 20), dtype=bool)
MASKS[0, 2:6, 2:6] = MASKS[1, 12:16, 12:16] = True
RLES = list(map(rle, MASKS))


def sample_of(expressions, scores, rles=RLES, ids=(7, 3), length=1):
    """Still objects with these ``ids``, whose masks are also each expression's candidates."""
    tracks = {id_: [each] * length for id_, each in zip(ids, rles, strict=True)}
    masks = Outlines(tracks, tuple(rles[0]['size']), 'masks.json')
    keys = range(length)
    sample = RVOSDataSample(video=Video('v', None, keys, list(map(str, keys)), expressions, masks))
    sample.pred_instances = InstanceData(
        scores=torch.tensor(scores)[:, None].expand(-1, length, -1),
        masks=[[rles] * length] * len(expressions),
    )
    return sample


def evaluate(metric, sample):
    return Evaluator(metric).offline_evaluate([sample])


def test_a2d_scores_each_expression_against_the_object_with_its_id():
    sample = sample_of([Expression('0', 'a', (3,)), Expression('1', 'b', (7,))], [[0.1, 0.9]] * 2)
    assert evaluate(A2DMetric(), sample)['a2d/mean_iou'] == pytest.approx(0.5)


def test_davis_averages_over_annotators_not_over_expressions():
    expressions = [Expression('0', 'a', (7,)), Expression('4', 'b', (3,))]
    expressions.append(Expression('1', 'c', (3,), annotator=1))
    scores = evaluate(DAVISMetric(), sample_of(expressions, [[0.9, 0.1], [0.1, 0.9], [0.9, 0.1]]))
    assert [scores[f'own-object/J&F{name}'] for name in ('_set0', '_set1', '')] == [1, 0, 0.5]


def test_only_the_unsupervised_protocol_forgives_swapped_objects():
    expressions = [Expression('0', 'a', (1,)), Expression('1', 'b', (2,))]
    sample = sample_of(expressions, [[0.1, 0.9], [0.9, 0.1]], ids=(1, 2), length=3)
    for protocol, expected in {'own-object': 0, 'semi-supervised': 0, 'unsupervised': 1}.items():
        assert evaluate(DAVISMetric(protocol), sample)[f'{protocol}/J&F'] == expected


def test_the_unsupervised_protocol_needs_all_of_a_videos_expressions_together():
    samples = [sample_of([Expression(str(n), 'a', (n,))], [[1.0, 0]], ids=(1, 2)) for n in (1, 2)]
    with pytest.raises(ConfigError, match='expressions_per_item=None'):
        Evaluator(DAVISMetric('unsupervised')).offline_evaluate(samples)


@pytest.mark.parametrize('protocol', ['own-object', 'semi-supervised', 'unsupervised'])
def test_memory_follows_neither_the_length_nor_the_number_of_objects(protocol):
    def peak(count, length):
        masks, ids = np.zeros((count, 480, 640), dtype=bool), range(1, count + 1)
        for index, mask in enumerate(masks):
            mask[20 * index : 20 * index + 9, :9] = True
        expressions = [Expression(str(id_), 'a', (id_,)) for id_ in ids]
        sample = sample_of(expressions, np.eye(count), list(map(rle, masks)), ids, length)
        tracemalloc.start()
        assert evaluate(DAVISMetric(protocol), sample)[f'{protocol}/J&F'] == 1
        _, highest = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return highest

    assert peak(count=6, length=12) < peak(count=1, length=3) + 480 * 640


@pytest.mark.parametrize('metric', [A2DMetric, DAVISMetric])
def test_true_masks_of_another_size_or_none_are_refused(metric):
    sample = sample_of([Expression('0', 'a', (3,))], [[0.1, 0.9]])
    sample.pred_instances.masks = [[[rle(np.ones((40, 40)))] * 2]]
    with pytest.raises(DataError, match=r'\(40, 40\), but masks.json has \(20, 20\)'):
        evaluate(metric(), sample)
    sample.video = replace(sample.video, masks=None)
    with pytest.raises(DataError, match='no true masks'):
        evaluate(metric(), sample)


def test_predictions_are_saved_but_never_over_a_file(tmp_path):
    path = tmp_path / 'predictions.json'
    evaluate(DumpPredictions(str(path)), sample_of([Expression('5', 'a', (3,))], [[0.25, 0.5]]))
    (record,) = json.loads(path.read_text())
    assert (record['expression_id'], record['scores']) == ('5', [[0.25, 0.5]])
    assert record['masks'] == [RLES]
    with pytest.raises(OutputError, match='exists already'):
        DumpPredictions(str(path))
