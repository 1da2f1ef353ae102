import json

import numpy as np
import pytest
import torch
from mmengine.evaluator import Evaluator
from mmengine.structures import InstanceData
from pycocotools import mask as coco_mask

from rvos_mm.errors import ConfigError, OutputError
from rvos_mm.evaluation.metrics import A2DMetric, DAVISMetric, DumpPredictions
from rvos_mm.structures import Expression, RVOSDataSample

MASKS = torch.zeros(2, 1, 20, 20, dtype=torch.bool)
MASKS[0, :, 2:6, 2:6] = MASKS[1, :, 12:16, 12:16] = True
RLES = [coco_mask.encode(np.asfortranarray(mask[0].numpy())) for mask in MASKS]
RLES = [{**rle, 'counts': rle['counts'].decode()} for rle in RLES]


def sample_of(expressions, scores, ori_shape=(20, 20)):
    """Two objects with the ids 7 and 3, whose masks are also each expression's candidates."""
    sample = RVOSDataSample(video_id='v', frame_names=['1'], expressions=expressions)
    sample.ori_shape = ori_shape
    sample.gt_instances = InstanceData(ids=[7, 3], masks=MASKS)
    sample.pred_instances = InstanceData(
        scores=torch.tensor(scores)[:, None], masks=[[RLES]] * len(expressions)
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


def test_resized_ground_truth_is_refused():
    sample = sample_of([Expression('0', 'a', (3,))], [[0.1, 0.9]], ori_shape=(40, 40))
    with pytest.raises(ConfigError, match='with_masks=False'):
        evaluate(A2DMetric(), sample)


@pytest.mark.parametrize('metric', [A2DMetric, DAVISMetric])
def test_a_split_without_masks_is_not_scored(metric):
    sample = sample_of([Expression('0', 'a')], [[0.1, 0.9]])
    sample.annotated = False
    with pytest.raises(ConfigError, match='no true masks'):
        evaluate(metric(), sample)


def test_predictions_are_saved_but_never_over_a_file(tmp_path):
    path = tmp_path / 'predictions.json'
    evaluate(DumpPredictions(str(path)), sample_of([Expression('5', 'a', (3,))], [[0.25, 0.5]]))
    (record,) = json.loads(path.read_text())
    assert (record['expression_id'], record['scores']) == ('5', [[0.25, 0.5]])
    assert record['masks'] == [RLES]
    with pytest.raises(OutputError, match='exists already'):
        DumpPredictions(str(path))
