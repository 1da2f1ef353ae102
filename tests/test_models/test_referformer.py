import numpy as np
import pytest
import timm
import torch
import torchvision
from mmengine.structures import InstanceData
from pycocotools import mask as coco_mask
from safetensors.torch import save_file

from rvos_mm.apis import init_model
from rvos_mm.config import load_config
from rvos_mm.errors import DataError
from rvos_mm.models import PerFrameBackbone
from rvos_mm.models.task_modules.boxes import boxes_of_masks
from rvos_mm.prediction.rendering import render_window
from rvos_mm.structures import Expression, RVOSDataSample
from tests.helpers import build_model, first_batch, losses_of, perturbed


@pytest.fixture
def config(tiny_pairs_config):
    return tiny_pairs_config('referformer')


def test_diversity_loss_reaches_the_queries(config):
    diversity = dict(type='DiversityLoss', kernel_dims=config.width, scaled=True)
    model = build_model(config, criterion__loss_diversity=diversity)
    losses_of(model, first_batch(config.train_dataloader))['loss_diversity'].backward()
    assert model.transformer.query_embedding.weight.grad.any()


def test_without_box_losses_the_box_heads_are_frozen(tiny_pairs_config):
    config = tiny_pairs_config('neg')
    model = build_model(config)
    assert losses_of(model, first_batch(config.train_dataloader)).keys() == {
        'loss_cls',
        'loss_dice',
        'loss_focal',
    }
    assert not any(p.requires_grad for p in model.transformer.box_heads.parameters())


def test_a_head_with_categories_loads_and_scores_by_its_best_one(config, tmp_path):
    weights = build_model(config).state_dict()
    weights['class_head.layers.0.weight'] = torch.zeros(65, config.width)
    weights['class_head.layers.0.bias'] = torch.arange(65) / 64
    torch.save({'state_dict': weights}, tmp_path / 'classes.pth')
    model = init_model(config, tmp_path / 'classes.pth', 'cpu')
    (sample,) = model.test_step(first_batch(config.test_dataloader, size=1))
    assert sample.pred_instances.scores.unique().item() == pytest.approx(1 / (1 + np.exp(-1)))


def test_tiny_frames_are_refused(config):
    with pytest.raises(DataError, match='too small'):
        build_model(config).forward_clip(torch.zeros(1, 3, 12, 64), ['red'])


def test_boxes_reach_from_the_first_pixel_to_the_last():
    masks = torch.zeros(2, 10, 20, dtype=torch.bool)
    masks[0, 2:7, 4:13] = True
    expected = torch.tensor([[8 / 16, 4 / 10, 8 / 16, 4 / 10], [0, 0, 0, 0]])
    torch.testing.assert_close(boxes_of_masks(masks, torch.tensor([16, 10])), expected)


@pytest.mark.parametrize(('exclusive', 'areas'), [(False, [64, 64, 64]), (True, [0, 64, 64])])
def test_objects_compete_for_pixels_only_within_an_annotators_set(exclusive, areas):
    expressions = [Expression('0', 'a'), Expression('1', 'b'), Expression('2', 'c', annotator=1)]
    sample = RVOSDataSample(expressions=expressions, img_shape=(4, 4), ori_shape=(8, 8))
    logits = torch.tensor([1.0, 2.0, 1.0]).view(3, 1, 1, 1, 1)
    tracks = render_window(logits, sample, 'logits', exclusive)
    assert [coco_mask.area(rle) for ((rle,),) in tracks] == areas


def pretrained(image_model, path):
    backbone = PerFrameBackbone(image_model, pretrained=str(path))
    backbone.init_weights()
    return backbone.eval()


@torch.no_grad()
def test_pretrained_resnet_gives_torchvisions_features(tmp_path):
    resnet = torchvision.models.resnet50()
    images = torch.randn(2, 3, 64, 64)
    resnet(images)  # moves the batch norms' statistics
    torch.save(resnet.eval().state_dict(), tmp_path / 'resnet.pth')
    image_model = load_config('referformer_r50_ytvos').model.backbone.image_model
    actual = pretrained(image_model, tmp_path / 'resnet.pth')(images.transpose(0, 1)[None])[-1]
    expected = torch.nn.Sequential(*list(resnet.children())[:-2])(images)
    torch.testing.assert_close(actual[0].transpose(0, 1), expected, atol=1e-3, rtol=1e-3)


@torch.no_grad()
@pytest.mark.parametrize('layout', ['timm', 'authors'])
def test_pretrained_swin_gives_timms_features(tmp_path, layout):
    swin = perturbed(
        timm.models.SwinTransformer(112, embed_dim=8, depths=(2, 2), num_heads=(2, 2))
    ).eval()
    if layout == 'timm':
        save_file(swin.state_dict(), path := tmp_path / 'swin.safetensors')
    else:
        weights = {
            k.replace('1.downsample', '0.downsample'): v for k, v in swin.state_dict().items()
        }
        torch.save({'model': weights}, path := tmp_path / 'swin.pth')
    sizes = dict(embed_dims=8, depths=(2, 2), num_heads=(2, 2), strides=(4, 2), out_indices=(0, 1))
    image = torch.randn(1, 3, 112, 112)
    actual = pretrained(dict(type='mmdet.SwinTransformer', **sizes), path)(image[:, :, None])[-1]
    expected = torch.nn.functional.layer_norm(swin.layers(swin.patch_embed(image)), [16])
    torch.testing.assert_close(actual[:, :, 0].movedim(1, -1), expected, atol=1e-4, rtol=1e-4)


def test_an_expression_of_more_objects_than_queries_trains_on_their_union(config):
    model, batch = build_model(config), first_batch(config.train_dataloader, size=1)
    (sample,) = batch['data_samples']
    strips = torch.zeros(6, *sample.gt_instances.masks.shape[1:], dtype=torch.bool)
    for number, strip in enumerate(strips):
        strip[number % 2, 4 * number : 4 * number + 4, 8:20] = True

    def losses(masks):
        ids = list(range(len(masks)))
        sample.gt_instances = InstanceData(ids=ids, masks=masks, visible=masks.flatten(2).any(2))
        sample.set_metainfo(dict(expressions=[Expression('0', 'red', tuple(ids))]))
        return losses_of(model, batch)

    torch.testing.assert_close(losses(strips), losses(strips.any(dim=0, keepdim=True)))
