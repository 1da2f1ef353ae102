"""The GPU computes what the CPU does. These tests need no network and no reference data."""

import copy

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from rvos_mm.apis import RVOSInferencer
from rvos_mm.config import load_config
from tests.helpers import build_model, first_batch, losses_of, run, save_checkpoint, saved_metrics

pytestmark = pytest.mark.gpu

FULL_SIZE = [
    'mttr_swin-t_a2d',
    'ftea_swin-t_a2d',
    'ftea_swin-t_a2d_authors',
    'referformer_video-swin-t_ytvos',
    'referformer_swin-t_ytvos',
    'neg_r50_ytvos',
]


@pytest.fixture(params=FULL_SIZE)
def full_size(request, tiny_language_model, shapes_root):
    """A full-size model, and a padded batch at A2D's resolution."""
    config = load_config(request.param)
    model = build_model(config, backbone__pretrained=None, text_encoder__name=tiny_language_model)
    data = {
        'train_dataloader.dataset.data_root': str(shapes_root),
        'train_dataloader.dataset.num_frames': 4,
    }
    batch = first_batch(load_config('ftea_swin-t_a2d', data).train_dataloader)
    sample = batch['data_samples'][0]
    batch['inputs'][0] = F.pad(batch['inputs'][0], (0, 256))
    sample.gt_instances.masks = F.pad(sample.gt_instances.masks, (0, 256))
    sample.set_metainfo(dict(img_shape=(320, 576)))
    return model, batch


def test_outputs_losses_and_gradients_equal_the_cpus(full_size, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, 'allow_tf32', False)
    on_cpu, batch = full_size
    results = []
    for model in (on_cpu, copy.deepcopy(on_cpu).cuda()):
        with torch.no_grad():
            candidates = model(**model.data_preprocessor(batch), mode='tensor')
        losses = losses_of(model, batch)
        sum(losses.values()).backward()
        gradient = torch.cat([p.grad.flatten() for p in model.parameters() if p.requires_grad])
        outputs = dict(scores=candidates.score_logits, masks=model.draw_masks(candidates))
        results.append(({**outputs, **losses}, gradient.cpu()))

    (expected, expected_gradient), (actual, gradient) = results
    for name, value in expected.items():
        assert (actual[name].cpu() - value).abs().max() <= 1e-4 * value.abs().max(), name
    assert (gradient - expected_gradient).norm() <= 1e-2 * expected_gradient.norm()


@pytest.mark.parametrize('dtype', [torch.float16, torch.bfloat16])
def test_mixed_precision_stays_near_float32_on_fused_kernels(full_size, dtype):
    model, batch = full_size
    expected = sum(losses_of(model.cuda(), batch).values()).item()
    fused = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.CUDNN_ATTENTION]
    with torch.autocast('cuda', dtype), sdpa_kernel(fused):
        loss = sum(losses_of(model, batch).values())
    loss.backward()
    assert loss.item() == pytest.approx(expected, rel=0.05)
    assert all(p.grad.isfinite().all() for p in model.parameters() if p.requires_grad)


def test_launcher_trains_with_amp_resumes_and_tests(tiny_config_file, tmp_path):
    train = ['bash', 'tools/dist_train.sh', tiny_config_file, 1, '--amp']
    run(*train, '--cfg-options', 'train_cfg.max_epochs=1')
    assert 'resumed epoch: 1' in run(*train, '--resume')
    checkpoint = tmp_path / 'run' / 'epoch_2.pth'
    assert 'loss_scaler' in torch.load(checkpoint)['optimizer']
    run('bash', 'tools/dist_test.sh', tiny_config_file, checkpoint, 1)
    on_cpu = [
        'python',
        'tools/test.py',
        tiny_config_file,
        checkpoint,
        '--work-dir',
        tmp_path / 'cpu',
    ]
    run(*on_cpu, CUDA_VISIBLE_DEVICES='')
    assert saved_metrics(tmp_path / 'run') == pytest.approx(
        saved_metrics(tmp_path / 'cpu'), abs=0.02
    )


@pytest.mark.parametrize('name', ['ftea', 'neg'])
def test_the_inferencer_agrees_with_the_cpu(name, tiny_config, tiny_pairs_config, tmp_path):
    config = tiny_config if name == 'ftea' else tiny_pairs_config(name)
    checkpoint = save_checkpoint(config, tmp_path / 'weights.pth')
    frames = np.random.default_rng(0).integers(256, size=(50, 64, 96, 3), dtype=np.uint8)
    on_cpu, on_gpu = (
        RVOSInferencer(checkpoint=checkpoint, device=device)(
            frames, ['red', ['blue', 'the circle']]
        )
        for device in ('cpu', None)
    )
    for expected, result in zip(on_cpu, on_gpu, strict=True):
        assert np.mean(result.masks[:] == expected.masks[:]) > 0.995
        assert result.score == pytest.approx(expected.score, abs=1e-2)


def test_a_compiled_and_checkpointed_model_gives_the_same_loss(tiny_pairs_config):
    config = tiny_pairs_config('neg')
    model = build_model(config, backbone__with_cp=True, mask_decoder__with_cp=True).cuda()
    batch = first_batch(config.train_dataloader)
    expected = sum(losses_of(model, batch).values()).item()
    model.compile_hot_modules(True)
    (loss := sum(losses_of(model, batch).values())).backward()
    assert loss.item() == pytest.approx(expected, rel=1e-3)
    assert all(p.grad.isfinite().all() for p in model.parameters() if p.requires_grad)
