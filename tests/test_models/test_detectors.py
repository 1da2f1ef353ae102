import copy

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from mmengine.registry import DefaultScope
from pycocotools import mask as coco_mask
from transformers import AutoModel

from rvos_mm.errors import DataError
from rvos_mm.registry import MODELS
from tests.helpers import build_model, first_batch, losses_of

TEXTS = ['the red circle moving left', 'square']


@pytest.fixture(params=['ftea', 'referformer'])
def model(request, tiny_config, tiny_pairs_config):
    return build_model(tiny_config if request.param == 'ftea' else tiny_pairs_config(request.param))


@pytest.mark.parametrize('decoder', ['FPNMaskDecoder', 'StackedMaskDecoder'])
@pytest.mark.parametrize('diversity', [None, dict(type='DiversityLoss')])
def test_either_decoder_works_with_or_without_diversity(tiny_config, decoder, diversity):
    tiny_config.model.mask_decoder = dict(type=decoder, embed_dims=64, skip_channels=(48, 24))
    tiny_config.model.criterion.loss_diversity = diversity
    losses = losses_of(build_model(tiny_config), first_batch(tiny_config.train_dataloader))
    assert ('loss_diversity' in losses) == bool(diversity)
    assert sum(losses.values()).isfinite()


def test_an_object_that_is_never_visible_trains(model, tiny_config):
    batch = first_batch(tiny_config.train_dataloader)
    for sample in batch['data_samples']:
        sample.gt_instances.masks[:] = sample.gt_instances.visible[:] = False
    sum(losses_of(model, batch).values()).backward()
    assert all(p.grad.isfinite().all() for p in model.parameters() if p.requires_grad)


@torch.no_grad()
def test_expressions_in_one_call_equal_separate_calls(model):
    frames = torch.randn(3, 3, 50, 70)
    together = model.forward_clip(frames, TEXTS, key_frames=[0, 2])
    assert together.mask_logits[:, :, 0].shape == (2, 2, 13, 18)
    for index, text in enumerate(TEXTS):
        for alone, shared in zip(model.forward_clip(frames, [text], [0, 2]), together, strict=True):
            torch.testing.assert_close(alone[0], shared[index], atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_a_group_is_answered_by_its_most_confident_member(tiny_config):
    model = build_model(tiny_config)
    frames = torch.randn(2, 3, 32, 32)
    alone = model.forward_clip(frames, TEXTS)
    best = alone.score_logits.softmax(-1)[..., 0].mean(1).amax(1).argmax()
    for group in (TEXTS, TEXTS[::-1]):
        torch.testing.assert_close(
            model.forward_clip(frames, [group]).mask_logits[0], alone.mask_logits[best]
        )


@torch.no_grad()
def test_prediction_is_the_best_query_of_each_window(tiny_config):
    options = dict(all_queries=False, window=2, frames_per_pass=2)
    model = build_model(tiny_config, test_cfg=options)
    tiny_config.test_dataloader.dataset.num_frames = 3
    batch = first_batch(tiny_config.test_dataloader, size=1)
    batch['data_samples'][0].set_metainfo(dict(key_frames=[0, 1, 2]))
    (sample,) = model.test_step(copy.copy(batch))

    frames = model.data_preprocessor(batch)['inputs'][0]
    for index, expression in enumerate(sample.expressions):
        expected = []
        for window, keys in [(frames[:2], [0, 1]), (frames[1:], [1])]:
            scores, logits = model.forward_clip(window, [expression.text], keys)
            best = scores[0].softmax(-1)[..., 0].mean(0).argmax()
            expected += F.interpolate(logits[:, :, best], (64, 64), mode='bilinear')[0] > 0
        masks = [coco_mask.decode(rle) for (rle,) in sample.pred_instances.masks[index]]
        assert np.mean(np.array(masks) != np.array(expected)) < 1e-3


@pytest.mark.parametrize(
    ('texts', 'message'),
    [
        ([' '], 'is empty'),
        ([''], 'none of them empty'),
        ('a dog', 'a list'),
        (['the ' * 70], '72 tok'),
    ],
)
def test_unusable_expressions_are_refused(model, texts, message):
    with pytest.raises(DataError, match=message):
        model.forward_clip(torch.zeros(1, 3, 32, 32), texts)


def test_initialising_keeps_the_pretrained_language_model(model, tiny_language_model):
    saved = AutoModel.from_pretrained(tiny_language_model).state_dict()
    for key, value in model.text_encoder.language_model.state_dict().items():
        assert torch.equal(value, saved[key]), key


def test_a_detector_builds_under_another_projects_scope(tiny_config):
    with DefaultScope.overwrite_default_scope('mmdet'):
        model = MODELS.parent.build({**tiny_config.model, 'type': 'rvos_mm.FTEA'})
    assert type(model.mask_decoder).__name__ == 'StackedMaskDecoder'
