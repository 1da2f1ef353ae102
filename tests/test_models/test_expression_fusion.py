import pytest
import torch

from rvos_mm.apis import init_model
from rvos_mm.checkpoints import load_checkpoint, read_weights_file
from rvos_mm.errors import CheckpointError, DataError
from tests.helpers import build_model, first_batch, losses_of, perturbed

RED, LEFT, SQUARE = 'the red', 'the circle moving left', 'square'
FUSIONS = ['TokenConcat', 'TokenFusion', 'ChannelFusion']


@pytest.fixture
def frames():
    return torch.randn(2, 3, 40, 48)


@pytest.fixture
def neg(tiny_pairs_config):
    def build(fusion, **overrides):
        config = tiny_pairs_config('neg')
        options = {} if fusion == 'TokenConcat' else dict(embed_dims=config.width, initial_gain=1.0)
        config.model.expression_fusion = dict(type=fusion, **options)
        return perturbed(build_model(config, **overrides))

    return build


@pytest.fixture
def referformer(tiny_pairs_config, tmp_path):
    """A model whose weights are saved as referformer.pth."""
    model = perturbed(
        build_model(tiny_pairs_config('referformer'), transformer__num_decoder_layers=3)
    )
    torch.save({'state_dict': model.state_dict()}, tmp_path / 'referformer.pth')
    return model


@pytest.fixture
def neg_config(tiny_pairs_config):
    config = tiny_pairs_config('neg')
    config.model.transformer.update(num_decoder_layers=3, num_points=8)
    return config


@torch.no_grad()
def gap(first, second):
    """The largest difference of two outputs, relative to their size."""
    return max((a - b).abs().max() / a.abs().max() for a, b in zip(first, second, strict=True))


@pytest.mark.parametrize('fusion', FUSIONS)
def test_order_matters_only_along_channels(neg, frames, fusion):
    model = neg(fusion)
    forward, backward, alone = (
        model.forward_clip(frames, [g]) for g in ([RED, LEFT], [LEFT, RED], [RED])
    )
    assert gap(forward, alone) > 1e-3
    assert (
        gap(forward, backward) > 1e-3
        if fusion == 'ChannelFusion'
        else gap(forward, backward) < 1e-5
    )


@pytest.mark.parametrize('fusion', FUSIONS)
def test_groups_of_different_sizes_do_not_affect_each_other(neg, frames, fusion):
    model = neg(fusion)
    groups = [[SQUARE], [RED, LEFT], [RED, SQUARE]] + [[RED, LEFT, SQUARE]] * (
        fusion != 'ChannelFusion'
    )
    together = model.forward_clip(frames, groups)
    for index, group in enumerate(groups):
        assert gap([x[index, None] for x in together], model.forward_clip(frames, [group])) < 1e-5


def test_a_group_too_large_for_the_channels_is_refused(neg, frames):
    with pytest.raises(DataError, match='at most 2 expressions'):
        neg('ChannelFusion').forward_clip(frames, [[RED, LEFT, SQUARE]])


def test_concatenating_one_expression_is_referformer(neg, referformer, frames):
    model = neg('TokenConcat', transformer__num_decoder_layers=3, transformer__num_points=2)
    model.load_state_dict(referformer.state_dict())
    assert (
        gap(model.forward_clip(frames, [RED, LEFT]), referformer.forward_clip(frames, [RED, LEFT]))
        == 0
    )


def test_joined_text_is_one_string(tiny_config, frames):
    model = build_model(tiny_config, test_cfg__groups='join')
    assert (
        gap(
            model.forward_clip(frames, [[RED, LEFT]]), model.forward_clip(frames, [f'{RED} {LEFT}'])
        )
        == 0
    )


@pytest.mark.parametrize('fusion', ['TokenFusion', 'ChannelFusion'])
def test_neg_loaded_from_referformer_gives_its_output(
    referformer, neg_config, frames, tmp_path, fusion
):
    neg_config.model.expression_fusion.type = fusion
    model = init_model(neg_config, tmp_path / 'referformer.pth', 'cpu')
    assert gap(model.forward_clip(frames, [LEFT]), referformer.forward_clip(frames, [LEFT])) < 1e-5
    (sample,) = model.test_step(first_batch(neg_config.test_dataloader, size=1))
    assert sample.caveats == ['multi-expression', 'fusion untrained']


def test_fine_tuning_spreads_the_points_and_restarts_the_class_head(
    referformer, neg_config, frames, tmp_path
):
    model = build_model(neg_config)
    fresh_head = model.class_head.layers[0].weight.clone()
    file = tmp_path / 'referformer.pth'
    load_checkpoint(model, read_weights_file(file), file, neg_config, 'fine-tune')
    assert torch.equal(model.class_head.layers[0].weight, fresh_head)
    offsets = model.transformer.encoder.layers[0].self_attn.sampling_offsets.bias.view(-1, 2)
    assert len(offsets.unique(dim=0)) == len(offsets)
    masks = [each.forward_clip(frames, [LEFT])[1:] for each in (model, referformer)]
    assert 0 < gap(*masks) < 0.05
    assert not model.expression_fusion.untrained


def test_a_partial_fusion_is_an_error(neg_config, tmp_path):
    weights = build_model(neg_config).state_dict()
    del weights['expression_fusion.branch.0.bias']
    torch.save({'state_dict': weights}, tmp_path / 'partial.pth')
    with pytest.raises(CheckpointError, match=r'1 missing \(such as expression_fusion'):
        init_model(neg_config, tmp_path / 'partial.pth')


def test_fusion_trains_in_ftea(tiny_config):
    model = build_model(
        tiny_config, expression_fusion=dict(type='TokenFusion', embed_dims=64, initial_gain=1.0)
    )
    batch = first_batch(tiny_config.train_dataloader)
    sample = batch['data_samples'][0]
    first = sample.expressions[0]._replace(group=0)
    sample.set_metainfo(dict(expressions=[first, first._replace(id='9', text=SQUARE)]))
    candidates = model(**model.data_preprocessor(batch), mode='tensor')
    assert len(model.scores(candidates)) == 1 + len(batch['data_samples'][1].expressions)
    sum(losses_of(model, batch).values()).backward()
    assert all(p.grad.any() for p in model.expression_fusion.parameters())
