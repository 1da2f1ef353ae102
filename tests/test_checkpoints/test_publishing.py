"""``rvos-mm convert``, and what a config inside a checkpoint may name."""

import shutil
import sys

import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from rvos_mm.apis import init_model
from rvos_mm.checkpoints.portable_config import unknown_names
from rvos_mm.cli import main
from rvos_mm.errors import CheckpointError
from rvos_mm.registry import MODELS
from tests.helpers import perturbed, save_checkpoint


@pytest.fixture
def hub(tiny_language_model, tmp_path, monkeypatch):
    """Two language models that transformers finds by name: owner/tiny and owner/other."""
    other = shutil.copytree(tiny_language_model, tmp_path / 'other')
    perturbed(AutoModel.from_pretrained(other)).save_pretrained(other)
    folders = {'owner/tiny': tiny_language_model, 'owner/other': other}
    for kind in (AutoModel, AutoTokenizer):

        def from_pretrained(name, load=kind.from_pretrained, **options):
            return load(folders[name], **options)

        monkeypatch.setattr(kind, 'from_pretrained', from_pretrained)


def convert(source, *options):
    main(['convert', str(source), str(small := source.with_name('small.pth')), *options])
    return small


@pytest.mark.parametrize('fine_tuned', [False, True])
def test_an_unchanged_language_model_of_the_hub_is_left_out(
    tiny_pairs_config, hub, tmp_path, fine_tuned
):
    config = tiny_pairs_config('neg')
    config.model.text_encoder.update(name='owner/tiny', use_pooler=True)
    checkpoint = torch.load(source := save_checkpoint(config, tmp_path / 'run.pth'))
    for key, value in checkpoint['state_dict'].items():
        if '.pooler.' in key or (fine_tuned and 'word_embeddings' in key):
            value += 1
    torch.save(checkpoint | dict(optimizer={}), source)
    published = torch.load(small := convert(source))

    assert set(published) == {'state_dict', 'rvos_mm'}
    assert any('word_embeddings' in key for key in published['state_dict']) == fine_tuned
    for given in (None, config):
        loaded = init_model(given, small, 'cpu').state_dict()
        torch.testing.assert_close(dict(loaded), dict(checkpoint['state_dict']), rtol=0, atol=0)
    if not fine_tuned:
        with pytest.raises(CheckpointError, match='needs the unchanged weights'):
            init_model(None, small, cfg_options={'model.text_encoder.name': 'owner/other'})


def test_a_published_file_names_no_path_and_needs_no_local_file(
    tiny_config, tiny_language_model, tmp_path, capsys
):
    private = shutil.copytree(tiny_language_model, tmp_path / 'private/encoder')
    tiny_config.model.text_encoder.name = str(private)
    checkpoint = torch.load(source := save_checkpoint(tiny_config, tmp_path / 'run.pth'))
    start = dict(type='Pretrained', checkpoint=str(tmp_path / 'private/start.pth'))
    stored = checkpoint['rvos_mm']['config']['model']
    stored['init_cfg'] = stored['transformer']['init_cfg'] = start
    stored['backbone']['pretrained'] = 'private/swin.pth'
    torch.save(checkpoint, source)
    inputs = torch.randn(2, 3, 32, 32), ['the blue square moving up']
    expected = init_model(None, source, 'cpu').forward_clip(*inputs)

    small = convert(source)
    assert 'holds all of it' in capsys.readouterr().out
    assert b'private' not in small.read_bytes()
    assert str(tmp_path.parent).encode() not in small.read_bytes()
    shutil.rmtree(private)
    torch.testing.assert_close(
        init_model(None, small, 'cpu').forward_clip(*inputs), expected, rtol=0, atol=0
    )


def test_a_packed_text_encoder_cannot_write_outside_the_cache(tiny_checkpoint):
    published = torch.load(small := convert(tiny_checkpoint))
    published['rvos_mm']['text_encoder_files']['../../settings.json'] = b'{}'
    torch.save(published, small)
    with pytest.raises(CheckpointError, match=r"a file named '\.\./"):
        init_model(None, small)


@pytest.mark.parametrize('path', ['/home/me/table', '~/table', 'tables/colours.cube'])
def test_a_path_that_cannot_be_left_out_is_refused_by_its_key(tiny_config, tmp_path, path):
    tiny_config.test_dataloader.dataset.pipeline[0].table = path
    with pytest.raises(SystemExit, match=r'dataset.pipeline.0.table is the local path'):
        convert(save_checkpoint(tiny_config, tmp_path / 'run.pth'))
    assert not (tmp_path / 'small.pth').exists()


def test_convert_replaces_nothing(tiny_checkpoint):
    before = tiny_checkpoint.read_bytes()
    with pytest.raises(SystemExit, match='exists already'):
        main(['convert', str(tiny_checkpoint), str(tiny_checkpoint)])
    assert tiny_checkpoint.read_bytes() == before


def test_a_users_module_is_named_and_the_advice_loads_it(
    tiny_config, tmp_path, monkeypatch, capsys
):
    (tmp_path / 'my_head.py').write_text(
        'from rvos_mm.registry import MODELS\n'
        "MODELS.register_module(module=type('MyHead', (MODELS.get('KernelHead'),), "
        "{'__module__': __name__}))"
    )
    monkeypatch.syspath_prepend(tmp_path)

    def forget_the_module():
        del sys.modules['my_head'], MODELS.module_dict['MyHead']

    __import__('my_head')
    tiny_config.model.kernel_head.type = 'MyHead'
    small = convert(save_checkpoint(tiny_config, tmp_path / 'run.pth'))
    assert 'The model needs MyHead, which rvos_mm does not provide' in capsys.readouterr().out
    forget_the_module()
    with pytest.raises(CheckpointError, match=r"names 'MyHead'.*custom_imports.imports=MODULE"):
        init_model(None, small)
    model = init_model(None, small, cfg_options={'custom_imports.imports': 'my_head'})
    assert type(model.kernel_head).__name__ == 'MyHead'
    forget_the_module()


@pytest.mark.parametrize(
    ('step', 'unknown'),
    [
        (dict(type='TransformBroadcaster', transforms=[dict(type='mmdet.Pad')]), []),
        (dict(type='ColorJitter', _scope_='mmaction'), []),
        (dict(type='RandomChoice', transforms=[[dict(type='os.system')]]), ['os.system']),
        (dict(type='RandomResize', resize_type='os.system'), ['RandomResize']),
        (dict(type='Resize', _scope_='this'), ['this']),
        (dict(type='this.Resize'), ['this.Resize']),
    ],
)
def test_a_stored_config_may_name_only_harmless_stock_parts(step, unknown):
    assert unknown_names(dict(pipeline=[step]), allow_plugins=True) == unknown
