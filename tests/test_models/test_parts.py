"""Putting detectors together from parts, as a user of mmdet would."""

import numpy as np
import pytest
import torch
from torch import nn
from torchvision.ops import sigmoid_focal_loss

from rvos_mm.apis import RVOSInferencer
from rvos_mm.errors import ConfigError
from rvos_mm.models import ReferringDetector
from rvos_mm.registry import MODELS
from rvos_mm.structures import Candidates, Expression
from tests.helpers import build_model, first_batch, losses_of, perturbed, save_checkpoint


@pytest.fixture(params=['mttr', 'ftea', 'neg'])
def config(request, tiny_config, tiny_pairs_config):
    if request.param == 'mttr':
        tiny_config.model.mask_decoder = dict(
            type='FPNMaskDecoder', embed_dims=64, skip_channels=(48, 24)
        )
    return tiny_pairs_config('neg') if request.param == 'neg' else tiny_config


def parts_with_weights(model):
    return [name for name, part in model.named_children() if list(part.parameters())]


def test_init_cfg_loads_each_part_from_a_file(config, tmp_path):
    trained = perturbed(build_model(config))
    torch.save(dict(state_dict=trained.state_dict()), file := tmp_path / 'weights.pth')
    for name in parts_with_weights(trained):
        config.model[name].init_cfg = dict(type='Pretrained', checkpoint=str(file), prefix=name)
    model = build_model(config)
    torch.testing.assert_close(model.state_dict(), trained.state_dict(), rtol=0, atol=0)


def test_init_cfg_draws_each_parts_weights_but_not_the_language_models(config):
    plain = build_model(config)
    names = set(parts_with_weights(plain)) - {'criterion', 'neck'}
    for name in names:
        config.model[name].init_cfg = dict(type='Constant', val=0.25, layer=['Linear', 'Conv2d'])
    model = build_model(config)
    for name in names:
        assert any((p == 0.25).all() for p in model.get_submodule(name).parameters()), name
    ours, theirs = (each.text_encoder.language_model.state_dict() for each in (model, plain))
    torch.testing.assert_close(ours, theirs)


NEW = dict(_delete_=True)


@pytest.mark.parametrize(
    ('family', 'key', 'part', 'message'),
    [
        ('ftea', 'kernel_head', dict(NEW, type='DynamicConvHead'), 'kernel_head is a DynamicConv'),
        ('ftea', 'transformer', dict(NEW, type='DeformableTransformer'), 'transformer is a Defor'),
        (
            'ftea',
            'mask_decoder',
            dict(type='CrossModalFPN'),
            'CrossModalFPN does not fit.*_delete_',
        ),
        (
            'ftea',
            'mask_decoder',
            dict(NEW, type='CrossModalFPN', in_channels=24),
            'mask_decoder is',
        ),
        ('ftea', 'mask_decoder', dict(skip_channels=(24, 48)), 'mask_decoder is a StackedMask'),
        ('ftea', 'text_encoder', dict(embed_dims=32), 'transformer is a MultimodalTransformer'),
        ('ftea', 'reference_head', dict(type='Misspelt'), "no model named 'Misspelt'"),
        ('ftea', 'criterion', 'neg', 'TubeCriterion needs a detector with boxes'),
        ('neg', 'criterion', 'ftea', 'criterion is a TrackCriterion'),
        ('neg', 'kernel_head', dict(NEW, type='KernelHead'), 'kernel_head is a KernelHead'),
        ('neg', 'transformer', dict(NEW, type='MultimodalTransformer'), 'transformer is a Multi'),
        ('neg', 'mask_decoder', dict(NEW, type='FPNMaskDecoder'), 'mask_decoder is a FPNMask'),
    ],
)
def test_parts_that_do_not_fit_are_named(
    tiny_config, tiny_pairs_config, family, key, part, message
):
    configs = dict(ftea=tiny_config, neg=tiny_pairs_config('neg'))
    if isinstance(part, str):
        part = dict(configs[part].model[key], **NEW)
    batch = first_batch(configs[family].train_dataloader)
    with pytest.raises(ConfigError, match=message):
        losses_of(build_model(configs[family], **{key: part}), batch)


def test_a_failure_of_a_model_that_has_worked_is_not_blamed_on_its_config(tiny_config):
    model, batch = build_model(tiny_config), first_batch(tiny_config.train_dataloader)
    losses_of(model, batch)
    model.kernel_head.register_forward_hook(lambda *_: torch.ones(2) @ torch.ones(3))
    with pytest.raises(RuntimeError):
        losses_of(model, batch)


@MODELS.register_module()
class MatchedFocalLoss(nn.Module):
    def forward(self, matches):
        return 2 * sigmoid_focal_loss(matches.mask_logits, matches.masks, reduction='mean')


def test_an_added_loss_sees_the_matched_masks_and_their_targets(tiny_config):
    extra = dict(loss_mine=dict(type='MatchedFocalLoss'))
    model = build_model(tiny_config, criterion__extra_losses=extra)
    losses = losses_of(model, first_batch(tiny_config.train_dataloader))
    for layer in ('', 'd0.'):  # MTTR's own focal loss is this same mean
        torch.testing.assert_close(losses[f'{layer}loss_mine'], losses[f'{layer}loss_focal'])
    losses['loss_mine'].backward()
    assert model.mask_decoder.output.weight.grad.any()


@pytest.mark.parametrize(('name', 'message'), [('mine', 'loss_mine'), ('loss_dice', 'its own')])
def test_an_added_loss_needs_a_name_of_its_own(tiny_config, name, message):
    extra = {name: dict(type='MatchedFocalLoss')}
    with pytest.raises(ConfigError, match=message):
        model = build_model(tiny_config, criterion__extra_losses=extra)
        losses_of(model, first_batch(tiny_config.train_dataloader))


def test_an_expression_with_no_object_trains(config):
    model = build_model(config, criterion__extra_losses=dict(loss_x=dict(type='MatchedFocalLoss')))
    batch = first_batch(config.train_dataloader, size=1)
    (sample,) = batch['data_samples']
    sample.set_metainfo(dict(expressions=[Expression('0', 'the red circle')]))
    sample.gt_instances = sample.gt_instances[:0]
    (loss := sum(losses_of(model, batch).values())).backward()
    assert loss.isfinite()
    assert all(p.grad is not None for p in model.parameters() if p.requires_grad)


@MODELS.register_module()
class GatedPixels(ReferringDetector):
    """A detector from outside the package, whose kernels come straight from the sentence."""

    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.pixels = nn.Conv2d(24, 8, kernel_size=1)
        self.queries = nn.Linear(64, 4 * 10)

    def decode(self, video, text):
        finest = video.levels[0]
        features = self.pixels(finest.flatten(0, 1)).unflatten(0, finest.shape[:2])
        queries = self.queries(text.sentences).view(1, -1, 1, 4, 10)
        score_logits, kernels = queries.expand(-1, -1, finest.shape[1], -1, -1).split([2, 8], -1)
        return Candidates(score_logits, kernels, features)


def test_a_detector_from_outside_trains_and_segments(tiny_config, tmp_path):
    shared = {key: tiny_config.model[key] for key in ('backbone', 'text_encoder', 'criterion')}
    tiny_config.model = dict(type='GatedPixels', **shared)
    model = build_model(tiny_config)
    sum(losses_of(model, first_batch(tiny_config.train_dataloader)).values()).backward()
    assert model.queries.weight.grad.any()

    checkpoint = save_checkpoint(tiny_config, tmp_path / 'weights.pth')
    inferencer = RVOSInferencer(tiny_config, checkpoint)
    frames = torch.randint(256, (45, 64, 96, 3), dtype=torch.uint8).numpy()
    (result,) = inferencer(frames, [['the red circle', 'red']])
    assert result.masks.shape == (45, 64, 96)
    assert 0 < np.mean(result.masks) < 1
