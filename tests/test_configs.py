import pytest
import torch
from mmengine.optim import OptimWrapper

from rvos_mm.config import load_config
from rvos_mm.registry import DATASETS, PARAM_SCHEDULERS, build_part
from rvos_mm.shipped import shipped_configs
from tests.helpers import build_model, first_batch, losses_of

BACKBONES = ['r50', 'r101', 'swin-t', 'swin-l', 'video-swin-t', 'video-swin-s', 'video-swin-b']
# One config for each network: the other recipes of a backbone have the same one.
NETWORKS = [f'referformer_{backbone}_ytvos' for backbone in BACKBONES] + [
    name
    for name in shipped_configs()
    if name.endswith(('t_a2d', 'authors', 'r50_refcoco'))
    or name.startswith('neg_video-swin-t_ytvos')
]


@pytest.mark.parametrize('name', NETWORKS)
def test_a_step_reaches_every_trained_weight(name, tiny_config, tiny_language_model):
    model = build_model(
        load_config(name), backbone__pretrained=None, text_encoder__name=tiny_language_model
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
        build_part(PARAM_SCHEDULERS, each, optimizer=optimizer, epoch_length=5)
        for each in load_config('neg_r50_ytvos').param_scheduler
    ]
    rates = []
    for _ in range(15):
        rates += optimizer.get_lr()['lr']
        optimizer.step()
        for scheduler in schedulers:
            scheduler.step()
    assert rates == pytest.approx([1] * 7 + [0.1] * 5 + [0.01] * 3)
