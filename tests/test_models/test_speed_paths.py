"""What saves time or memory changes no result."""

import copy

import pytest
import torch
from mmcv.ops.multi_scale_deform_attn import multi_scale_deformable_attn_pytorch

from rvos_mm.models.layers import pieces
from rvos_mm.models.layers.lookup_sampling import sample_by_lookup
from rvos_mm.models.layers.pixel_linear import use_pixel_linears
from rvos_mm.prediction import rendering
from tests.helpers import build_model, first_batch, losses_of, perturbed


@pytest.fixture(params=['ftea', 'neg'])
def config(request, tiny_config, tiny_pairs_config):
    return tiny_config if request.param == 'ftea' else tiny_pairs_config('neg')


def gradient(model, batch):
    torch.manual_seed(0)
    model.zero_grad()
    sum(losses_of(model, batch).values()).backward()
    return torch.cat([p.grad.flatten() for p in model.parameters() if p.requires_grad])


def assert_near(ours, expected):
    assert (ours - expected).norm() <= 1e-4 * expected.norm()


def test_pieces_change_no_gradient_and_no_mask(config, monkeypatch):
    model, batch = perturbed(build_model(config)), first_batch(config.train_dataloader)

    def results():
        with torch.no_grad():
            (sample,) = model.test_step(first_batch(config.test_dataloader, size=1))
        return gradient(model, batch), sample.pred_instances

    expected, whole = results()
    monkeypatch.setattr(rendering, 'PIXELS_AT_ONCE', 1)
    assert results()[1].masks == whole.masks
    monkeypatch.setattr(pieces, 'CPU_PIECE', 3000)
    ours, split = results()
    assert_near(ours, expected)
    assert_near(split.scores, whole.scores)


def test_checkpointing_changes_no_gradient_under_dropout(config):
    config.model.mask_decoder.dropout = config.model.transformer.dropout = 0.1
    model, batch = perturbed(build_model(config)).train(), first_batch(config.train_dataloader)
    parts = ['backbone', 'mask_decoder'] + ['transformer'] * (config.model.type == 'NEG')
    frugal = build_model(config, **{f'{part}__with_cp': True for part in parts}).train()
    frugal.load_state_dict(model.state_dict())
    assert_near(gradient(frugal, batch), gradient(model, batch))


def test_compiled_modules_give_the_same_gradient(config):
    model, batch = perturbed(build_model(config)), first_batch(config.train_dataloader)
    expected = gradient(model, batch)
    graphs = []
    model.compile_hot_modules(
        dict(dynamic=True, backend=lambda graph, _: graphs.append(graph) or graph)
    )
    assert_near(gradient(model, batch), expected)
    assert len(graphs) >= 3


def test_bfloat16_stays_near_float32(config):
    model, batch = build_model(config), first_batch(config.train_dataloader)
    expected = sum(losses_of(model, batch).values()).item()
    types = set()
    for part in (model.mask_decoder, model.kernel_head):
        part.register_forward_hook(lambda _, args, output: types.add(output.dtype))
    with torch.autocast('cpu', torch.bfloat16):
        loss = sum(losses_of(model, batch).values())
    assert (types, loss.dtype) == ({torch.bfloat16}, torch.float32)
    loss.backward()
    assert loss.item() == pytest.approx(expected, rel=0.05)
    assert all(p.grad.isfinite().all() for p in model.parameters() if p.requires_grad)


def test_lookup_equals_mmcvs_function_inside_and_outside_the_maps():
    sizes = [(5, 7), (3, 4), (1, 2)]
    value, weights = torch.randn(2, 49, 3, 4), torch.rand(2, 50, 3, 3, 2)
    locations = 0.5 + 0.6 * torch.randn(*weights.shape, 2)
    inputs = [each.requires_grad_() for each in (value, locations, weights)]
    direction, results = torch.randn(2, 50, 12), []
    for sample in (sample_by_lookup, multi_scale_deformable_attn_pytorch):
        output = sample(value, sizes, locations, weights)
        results.append((output, *torch.autograd.grad(output, inputs, direction)))
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-4)
    assert sample_by_lookup(value, sizes, locations * torch.nan, weights).isnan().all()


def test_pixel_linears_keep_weights_and_outputs():
    plain = torch.nn.Sequential(torch.nn.Linear(6, 8), torch.nn.Linear(8, 3, bias=False))
    use_pixel_linears(ours := copy.deepcopy(plain))
    torch.testing.assert_close(dict(ours.state_dict()), dict(plain.state_dict()))
    torch.testing.assert_close(ours(x := torch.randn(2, 6, 5).mT), plain(x))
