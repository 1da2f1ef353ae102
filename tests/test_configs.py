import re

import pytest
import torch
from mmengine.config import DictAction
from mmengine.optim import OptimWrapper

from rvos_mm.config import load_config
from rvos_mm.registry import DATASETS, MODELS, PARAM_SCHEDULERS, build_part
from rvos_mm.shipped import shipped_configs
from tests.helpers import REPOSITORY, build_model, first_batch, losses_of

FTEA_PAGE = (REPOSITORY / 'configs/ftea/README.md').read_text()
BACKBONES = ['r50', 'r101', 'swin-t', 'swin-l', 'video-swin-t', 'video-swin-s', 'video-swin-b']
# One config for each network: the other recipes of a backbone have the same one.
NETWORKS = [f'referformer_{backbone}_ytvos' for backbone in BACKBONES] + [
    name
    for name in shipped_configs()
    if name.endswith(('t_a2d', 'a2d_authors', 'r50_refcoco'))
    or name.startswith('neg_video-swin-t_ytvos')
]


@pytest.mark.parametrize('name', NETWORKS)
def test_a_step_reaches_every_trained_weight(name, tiny_config, tiny_language_model):
    model = build_model(
        load_config(name),
        init_cfg=None,
        backbone__pretrained=None,
        text_encoder__name=tiny_language_model,
    )
    loss = sum(losses_of(model.train(), first_batch(tiny_config.train_dataloader, size=1)).values())
    loss.backward()
    assert loss.isfinite()
    assert [key for key, p in model.named_parameters() if p.requires_grad and p.grad is None] == []


@pytest.mark.parametrize('backbone', BACKBONES)
def test_all_recipes_of_a_backbone_share_it_and_start_from_its_pretraining(backbone):
    pretraining = load_config(f'referformer_{backbone}_refcoco')
    for name in (
        'referformer_{}_ytvos',
        'referformer_{}_davis17',
        'neg_{}_ytvos',
        'neg_{}_davis17',
    ):
        config = load_config(name.format(backbone))
        for part in ('backbone', 'neck', 'mask_decoder'):
            assert config.model[part] == pretraining.model[part]
        last = f'referformer_{backbone}_refcoco/epoch_{pretraining.train_cfg.max_epochs}.pth'
        assert config.load_from == f'work_dirs/{last}'


@pytest.mark.parametrize(
    ('name', 'frames', 'longest'),
    [
        ('referformer_r50_refcoco', 1, 800),
        ('referformer_r50_ytvos_joint', 5, 640),
        ('neg_r50_ytvos', 5, 448),
    ],
)
def test_training_pipelines_give_aligned_clips(name, frames, longest, generated_data, monkeypatch):
    monkeypatch.setenv('RVOS_DATA', str(generated_data))
    dataset = build_part(DATASETS, load_config(name).train_dataloader.dataset)
    for item in (dataset[index] for index in range(0, len(dataset), 2)):
        length, _, *size = item['inputs'].shape
        objects = item['data_samples'].gt_instances
        assert length == frames
        assert max(size) <= longest
        assert list(objects.masks.shape[1:]) == [frames, *size]
        assert objects.visible.any()


def test_negs_rate_drops_at_a_half_and_five_sixths_of_an_odd_run():
    optimizer = OptimWrapper(torch.optim.SGD([torch.zeros(1)], lr=1.0))
    schedulers = [
        PARAM_SCHEDULERS.build(each, default_args=dict(optimizer=optimizer, epoch_length=5))
        for each in load_config('neg_r50_ytvos').param_scheduler
    ]
    rates = []
    for _ in range(15):
        rates += optimizer.get_lr()['lr']
        optimizer.step()
        for scheduler in schedulers:
            scheduler.step()
    assert rates == pytest.approx([1] * 7 + [0.1] * 5 + [0.01] * 3)


def test_only_the_published_protocols_keep_the_case_of_text_and_dumps_show_the_architecture():
    for name in (name for name in shipped_configs() if not re.search('r101|swin-[sbl]', name)):
        model = load_config(name).model
        is_published = re.match(r'(referformer|neg)_[-\w]+_(ytvos|davis1\d)(_|$)', name)
        assert model.get('test_cfg', {}).get('text_as_written', False) == bool(is_published), name
        assert {'mean', 'std'} <= model.data_preprocessor.keys()
        assert {'embed_dims', 'num_heads', 'num_encoder_layers'} <= model.transformer.keys()
        assert re.search(r"'depths?':", str(model.backbone))


@pytest.mark.parametrize('family', ['referformer', 'neg'])
def test_referformer_and_neg_test_mevis_with_the_best_query(family):
    assert 'score_threshold' not in load_config(f'{family}_video-swin-t_mevis').model.test_cfg


def test_each_ablation_of_the_docs_builds_another_ftea(tiny_config):
    overrides = re.findall(r'\| `(model\.[^`]*)`', FTEA_PAGE)
    networks = set()
    del tiny_config.model.mask_decoder['dropout']  # which the paper's config does not set
    for override in ['', *overrides]:
        pairs = (each.split('=') for each in override.split())
        options = {key: DictAction._parse_iterable(value) for key, value in pairs}
        model = build_part(MODELS, load_config(tiny_config, options).model)
        loss = getattr(model.criterion, 'loss_diversity', None)
        networks.add((str(model), loss and (loss.penalty, loss.loss_weight)))
    assert len(networks) == 1 + len(overrides) == 10
