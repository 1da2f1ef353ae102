"""Other projects' backbones, started from a file."""

from itertools import product

import pytest
import torch
from mmengine.config import ConfigDict
from mmengine.model import BaseModule
from mmengine.registry import DefaultScope
from torch import nn

from rvos_mm.checkpoints import strict_pretrained
from rvos_mm.errors import CheckpointError
from rvos_mm.registry import MODELS, build_part
from tests.helpers import perturbed
from tests.test_checkpoints.test_loading import TouchesAFile

SLOW_ONLY = dict(
    type='ResNet3dSlowOnly',
    _scope_='mmaction',
    depth=18,
    base_channels=4,
    pretrained2d=False,
)
RESNET = dict(type='ResNet', _scope_='mmdet', depth=18, base_channels=4)
SWIN = dict(
    type='mmdet.SwinTransformer',
    embed_dims=8,
    depths=[1, 1],
    num_heads=[1, 1],
    strides=(4, 2),
    out_indices=(0, 1),
)


def by_argument(file):
    return dict(pretrained=file)


def by_init_cfg(file, **options):
    return dict(init_cfg=dict(type='Pretrained', checkpoint=file, **options))


def started(config, scope='rvos_mm', wrapper=lambda part: part):
    """The part, after the model that holds it has been initialised."""
    model, part = BaseModule(), build_part(MODELS, ConfigDict(config))
    model.backbone = wrapper(part)
    with DefaultScope.overwrite_default_scope(scope), strict_pretrained(model):
        model.init_weights()
    return part


@pytest.fixture
def file(tmp_path):
    return str(tmp_path / 'backbone.pth')


@pytest.mark.parametrize('scope', ['rvos_mm', 'mmdet'])
@pytest.mark.parametrize(
    ('config', 'naming'),
    [*product([SLOW_ONLY, RESNET], [by_argument, by_init_cfg]), (SWIN, by_init_cfg)],
)
def test_a_file_fills_every_weight_or_is_refused(config, naming, scope, file, tmp_path):
    weights = perturbed(build_part(MODELS, config)).state_dict()
    prefix = 'backbone.' if config is SWIN else ''  # mmdet's Swin reads no other keys
    config = config | naming(file)
    torch.save({prefix + key: value for key, value in weights.items()}, file)
    torch.testing.assert_close(started(config, scope).state_dict(), weights, rtol=0, atol=0)

    del weights[lacking := next(iter(weights))]
    torch.save({prefix + key: value for key, value in weights.items()}, file)
    with pytest.raises(CheckpointError, match=f'such as {lacking}'):
        started(config, scope)

    torch.save({'state_dict': TouchesAFile(tmp_path / 'touched')}, file)
    with pytest.raises(CheckpointError, match='could run code'):
        started(config, scope)
    assert not (tmp_path / 'touched').exists()


def test_inflating_an_image_model_is_as_strict(file):
    weights = perturbed(build_part(MODELS, RESNET)).state_dict()
    config = SLOW_ONLY | dict(pretrained=file, pretrained2d=True)
    torch.save(weights, file)
    assert torch.equal(started(config).conv1.conv.weight[:, :, 0], weights['conv1.weight'])
    torch.save({key: x for key, x in weights.items() if not key.startswith('layer4')}, file)
    with pytest.raises(CheckpointError, match='such as layer4'):
        started(config)


@pytest.mark.parametrize('config', [SLOW_ONLY, SLOW_ONLY | dict(pretrained='same'), RESNET])
def test_layers_may_be_named_as_new(config, file):
    weights = perturbed(build_part(MODELS, config)).state_dict()
    torch.save({key: x for key, x in weights.items() if not key.startswith('layer4')}, file)
    config = config | by_init_cfg(file, allow_missing=['layer4.*'])
    loaded = started(config | (by_argument(file) if 'pretrained' in config else {})).state_dict()
    assert all(value.isfinite().all() for value in loaded.values())
    assert all(loaded[key].equal(x) for key, x in weights.items() if key.startswith('layer3'))


def test_a_part_inside_a_plain_module_gets_its_file(file):
    torch.save(weights := perturbed(build_part(MODELS, RESNET)).state_dict(), file)
    part = started(RESNET | by_init_cfg(file), wrapper=nn.Sequential)
    assert torch.equal(part.conv1.weight, weights['conv1.weight'])


@pytest.mark.parametrize(('stored_under', 'prefix'), [('backbone.', None), ('teacher.', 'teacher')])
def test_an_image_model_under_our_wrapper_takes_the_same_options(stored_under, prefix, file):
    weights = perturbed(build_part(MODELS, RESNET)).state_dict()
    torch.save({stored_under + key: x for key, x in weights.items() if 'layer4' not in key}, file)
    image_model = RESNET | by_init_cfg(file, prefix=prefix, allow_missing=['layer4.*'])
    part = started(dict(type='PerFrameBackbone', image_model=image_model))
    assert torch.equal(part.image_model.conv1.weight, weights['conv1.weight'])
