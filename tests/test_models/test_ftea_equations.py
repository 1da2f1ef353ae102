"""The FTEA paper's forms, which no original output covers, against calculations in NumPy."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from rvos_mm.errors import ConfigError, DataError
from rvos_mm.models import (
    DiversityLoss,
    FPNMaskDecoder,
    ReferenceCost,
    StackedMaskDecoder,
    StackedTransformer,
    TrackAssigner,
)
from rvos_mm.structures import Candidates, TrackTargets


def array(tensor):
    return tensor.detach().double().numpy()


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def pointwise(conv, x):
    return x @ array(conv.weight)[:, :, 0, 0].T + array(conv.bias)


def layer_norm(norm, x):
    x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)
    return x * array(norm.weight) + array(norm.bias)


def doubled(x):
    return array(
        F.interpolate(torch.tensor(x).permute(2, 0, 1)[None], scale_factor=2, mode='bilinear')[
            0
        ].permute(1, 2, 0)
    )


def per_candidate(conv, x, candidates):
    """A 3x3 convolution of each candidate's own channels."""
    patches = np.lib.stride_tricks.sliding_window_view(
        np.pad(x, ((1, 1), (1, 1), (0, 0))), (3, 3), (0, 1)
    )
    parts = zip(
        np.split(patches, candidates, axis=2), np.split(array(conv.weight), candidates), strict=True
    )
    return np.concatenate([np.einsum('yxcij,ocij->yxo', *part) for part in parts], axis=-1) + array(
        conv.bias
    )


def test_stacked_transformer_follows_equations_2_to_7():
    block = StackedTransformer(6, 5, num_queries=3, channels_per_query=2, kernel_dims=4).eval()
    for parameter in block.parameters():
        torch.nn.init.normal_(parameter)
    inputs = torch.randn(1, 6, 2, 3), torch.randn(1, 5, 4, 6), torch.randn(1, 3, 4)
    coarse, fine = (array(x[0].permute(1, 2, 0)) for x in inputs[:2])

    gate = sigmoid(doubled(pointwise(block.attention.gate, coarse) @ array(inputs[2][0]).T))
    query = pointwise(block.attention.query, fine) * gate
    key, value = pointwise(block.attention.key, coarse), pointwise(block.value, coarse)
    weights = np.exp(query @ key.reshape(-1, 3).T / np.sqrt(3))
    attended = weights / weights.sum(-1, keepdims=True) @ value.reshape(-1, 6) + doubled(value)
    hidden = per_candidate(block.ffn.expand, layer_norm(block.norm, attended), 3).clip(min=0)
    expected = layer_norm(block.ffn_norm, per_candidate(block.ffn.reduce, hidden, 3) + attended)
    np.testing.assert_allclose(array(block(*inputs)[0].permute(1, 2, 0)), expected, atol=1e-4)


def test_reference_cost_follows_equation_12():
    logits = torch.randn(3, 4, 2)
    visible = torch.tensor([[True, False, True], [True, True, True]])
    targets = TrackTargets(torch.empty(0), visible, referred=torch.tensor([True, False]))
    cost = ReferenceCost(weight=5.0, positives_only=True)(
        Candidates(logits, None, None), None, targets
    )
    score = sigmoid(array(logits[..., 0] - logits[..., 1]))
    np.testing.assert_allclose(cost[:, 0], -5 * (score[0] + score[2]) / 3, atol=1e-6)
    assert not cost[:, 1].any()


@pytest.mark.parametrize(
    ('penalty', 'norm'),
    [
        ('l1', lambda w: np.abs(w).sum()),
        ('l2', lambda w: np.linalg.svd(w)[1].max()),
        ('frobenius', lambda w: np.sqrt((w**2).sum())),
        (None, lambda w: 0),
    ],
)
def test_diversity_loss_follows_equation_15(penalty, norm):
    loss, kernels = DiversityLoss(penalty=penalty), torch.randn(3, 2, 5, 8)
    w = array(torch.nn.init.normal_(loss.weight))
    distances = [
        np.sqrt(((z @ w @ z.T - np.eye(5)) ** 2).sum()) for layer in array(kernels) for z in layer
    ]
    assert loss(kernels).item() == pytest.approx(0.07 * (sum(distances) / 2 + norm(w)), rel=1e-5)


@pytest.mark.parametrize(
    ('options', 'size'),
    [
        (dict(ffn='dense'), 522_472),
        (dict(), 194_472),
        (dict(ffn=None), 120_372),
        (dict(attention=False), 153_408),
        (dict(attention=False, ffn='dense'), 481_408),
        (None, 1_011_560),
    ],
)
def test_decoder_variants_have_their_sizes_and_use_every_weight(options, size):
    decoder = (
        FPNMaskDecoder() if options is None else StackedMaskDecoder(output_kernel_size=3, **options)
    )
    skips = [torch.randn(1, 192, 4, 4), torch.randn(1, 96, 8, 8)]
    decoder(torch.randn(1, 256, 2, 2), skips, torch.randn(3, 1, 50, 8)).square().sum().backward()
    assert sum(p.numel() for p in decoder.parameters() if p.grad is not None) == size
    assert sum(p.numel() for p in decoder.parameters()) == size


def test_misspelt_settings_are_refused():
    with pytest.raises(ConfigError, match="penalty='L1'"):
        DiversityLoss(penalty='L1')


def test_assigner_gives_each_object_the_query_that_follows_it():
    masks = torch.rand(2, 3, 8, 8) > 0.5
    targets = TrackTargets(masks, masks.flatten(2).any(2), torch.tensor([True, False]))
    logits = torch.zeros(3, 4, 8, 8)
    logits[:, [3, 1]] = masks.transpose(0, 1) * 10.0 - 5
    logits[0, 0] = masks[0, 0] * 100.0 - 50  # better on one frame, but not as a track
    assigner = TrackAssigner([dict(type='TrackDiceCost')])

    def assign(logits):
        candidates = Candidates(torch.zeros(1, 1, *logits.shape[:2], 2), None, None)
        (queries,) = assigner.assign([assigner.costs(candidates, logits[None, None], targets)])
        return queries[0].tolist()

    assert assign(logits) == [3, 1]
    with pytest.raises(DataError, match='only 1 queries'):
        assign(logits[:, :1])
