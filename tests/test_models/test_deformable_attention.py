import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from mmcv.ops.multi_scale_deform_attn import MultiScaleDeformableAttention
from torch.utils import cpp_extension

from rvos_mm.compat import deformable_op
from rvos_mm.models import DeformableAttention
from rvos_mm.models.layers import deformable_attention
from rvos_mm.models.layers.deformable_attention import Pyramid
from tests.helpers import perturbed, run

SIZES = dict(embed_dims=64, num_heads=2, num_levels=2, dropout=0.0)


def inputs(frames, box_reference, device='cpu'):
    return dict(
        query=torch.randn(frames, 7, 64, device=device, requires_grad=True),
        value=torch.randn(frames, 6 * 8 + 3 * 4, 64, device=device, requires_grad=True),
        query_pos=torch.randn(frames, 7, 64, device=device),
        key_padding_mask=torch.rand(frames, 60, device=device) > 0.8,
        reference_points=torch.rand(frames, 7, 2, 4 if box_reference else 2, device=device),
        pyramid=Pyramid.of([torch.empty(6, 8, device=device), torch.empty(3, 4, device=device)]),
    )


@pytest.mark.parametrize('box_reference', [False, True])
def test_output_equals_mmcvs_module(box_reference):
    module, given = perturbed(DeformableAttention(box_reference, **SIZES)), inputs(3, box_reference)
    shapes = dict(spatial_shapes=given['pyramid'].shapes, level_start_index=given['pyramid'].starts)
    torch.testing.assert_close(
        module(**given), MultiScaleDeformableAttention.forward(module, **given, **shapes)
    )


@pytest.mark.parametrize('box_reference', [False, True])
def test_growing_from_4_points_to_16_keeps_the_output(box_reference):
    few, many = (DeformableAttention(box_reference, num_points=n, **SIZES) for n in (4, 16))
    weights, given = perturbed(few).state_dict(), inputs(3, box_reference)
    assert many.adapt_weights(weights, fine_tuning=False) == '4 sampling points became 16'
    many.load_state_dict(weights)
    torch.testing.assert_close(many(**given), few(**given))


@pytest.fixture
def logged(monkeypatch):
    lines = []
    monkeypatch.setattr(deformable_op, 'print_log', lambda line, *args: lines.append(line))
    deformable_op.has_cuda_op.cache_clear()
    yield lines
    deformable_op.has_cuda_op.cache_clear()


def test_a_failed_build_falls_back_with_one_reason(logged, monkeypatch):
    monkeypatch.setitem(sys.modules, 'mmcv._ext', deformable_op.MissingOps('mmcv._ext'))
    monkeypatch.setattr(cpp_extension, 'CUDA_HOME', None)
    assert not deformable_op.has_cuda_op()
    assert not deformable_op.has_cuda_op()
    assert sum('PyTorch function' in line and 'no CUDA compiler' in line for line in logged) == 1


def test_a_prebuilt_op_is_not_built_again(logged, monkeypatch):
    monkeypatch.setitem(sys.modules, 'mmcv._ext', object())
    assert deformable_op.has_cuda_op()
    assert logged == ["Deformable attention uses mmcv's prebuilt CUDA op."]


@pytest.mark.skipif(not (cpp_extension.CUDA_HOME and torch.version.cuda), reason='needs nvcc')
def test_two_processes_build_and_load_the_op_at_once(tmp_path):
    code = 'from rvos_mm.compat.deformable_op import *; print(dir(build_cuda_op()))'
    variables = dict(TORCH_EXTENSIONS_DIR=str(tmp_path), TORCH_CUDA_ARCH_LIST='8.0', MAX_JOBS='2')
    with ThreadPoolExecutor() as pool:
        outputs = list(pool.map(lambda _: run(sys.executable, '-c', code, **variables), range(2)))
    assert all('ms_deform_attn_backward' in output for output in outputs)


@pytest.mark.gpu
@pytest.mark.parametrize('frames', [1, 36, 67, 130])
@pytest.mark.parametrize('box_reference', [False, True])
@pytest.mark.parametrize('dtype', [torch.float32, torch.float16, torch.bfloat16])
def test_cuda_op_equals_the_pytorch_route(frames, box_reference, dtype, monkeypatch):
    assert deformable_op.has_cuda_op()
    module = perturbed(DeformableAttention(box_reference, **SIZES)).cuda()
    given, results = inputs(frames, box_reference, 'cuda'), []
    for use_op in (True, False):
        monkeypatch.setattr(deformable_attention, 'has_cuda_op', lambda use_op=use_op: use_op)
        with torch.autocast('cuda', dtype, enabled=dtype != torch.float32):
            output = module(**given)
        leaves = [given['query'], given['value'], *module.parameters()]
        results.append([output, *torch.autograd.grad(output.square().mean(), leaves)])
    tolerance = max(1e-4, torch.finfo(dtype).eps)
    for actual, expected in zip(*results, strict=True):
        assert (actual - expected).norm() <= tolerance * expected.norm()
