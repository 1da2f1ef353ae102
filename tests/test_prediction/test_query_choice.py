from types import SimpleNamespace

import pytest
import torch

from rvos_mm.errors import ConfigError
from rvos_mm.prediction import PredictOptions
from rvos_mm.prediction.query_choice import choose_queries, with_mean_scores


@pytest.mark.parametrize(('threshold', 'kept'), [(0.4, [0, 2]), (0.8, [2]), (0.95, [])])
def test_a_threshold_unites_the_queries_above_it(threshold, kept):
    scores, logits = torch.tensor([0.5, 0.1, 0.9]), (2 * torch.eye(3) - 1).view(1, 3, 1, 3)
    proposal = SimpleNamespace(scores=scores[None], mask_logits=lambda queries: logits[:, queries])
    best, masks = choose_queries(proposal, scores, PredictOptions(score_threshold=threshold))
    assert (masks.flatten() > 0).nonzero().flatten().tolist() == kept
    assert best.item() == pytest.approx(0.9)


@pytest.mark.parametrize(
    ('lookahead', 'queries'), [(None, [0, 1, 0]), (0, [0, 1, 1]), (2, [1] * 3), (99, [1] * 3)]
)
def test_lookahead_keeps_to_the_query_of_an_object_that_enters_late(lookahead, queries):
    scores = torch.tensor([[0.2, 0.1], [0.1, 0.9], [0.3, 0.2]])  # of three windows of two frames
    windows = [[SimpleNamespace(scores=each.expand(2, 2))] for each in scores]
    judged = list(with_mean_scores(windows, lookahead))
    assert all(given is expected for (given, _), expected in zip(judged, windows, strict=True))
    assert [int(means.argmax()) for _, means in judged] == queries


def test_lookahead_holds_back_no_more_windows_than_it_needs():
    windows = iter([[SimpleNamespace(scores=torch.ones(2, 1))]] * 100)
    next(with_mean_scores(windows, lookahead=5))
    assert len(list(windows)) == 96


@pytest.mark.parametrize(
    ('test_cfg', 'message'),
    [
        (dict(windw=3), "'windw' is not one of"),
        (dict(window=2.5), 'whole number'),
        (dict(precision='half'), 'precision'),
        (dict(postprocess='SAM2Refiner'), 'must be like'),
    ],
)
def test_a_wrong_setting_is_named(test_cfg, message):
    with pytest.raises(ConfigError, match=message):
        PredictOptions.of(test_cfg)
