"""Names and links. Google Drive is never contacted: a stand-in takes the place of gdown's call."""

import functools
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import gdown
import pytest
import requests
import torch

from rvos_mm.checkpoints import DEFAULT_WEIGHTS, read_weights_file
from rvos_mm.cli import main
from rvos_mm.config import load_config
from rvos_mm.errors import CheckpointError
from rvos_mm.model_index import model_index
from rvos_mm.shipped import shipped_configs

DEFAULT_ID = '1gPVVdAuX_0-H2McPPJYX6HldGQtekD8b'
PAGE = '<!DOCTYPE html><html><body>Sign in</body></html>'


@pytest.fixture
def drive(monkeypatch):
    """Answers with a checkpoint that holds the id which was asked for, and records the calls."""

    def download(id, output, quiet, **_):
        assert not quiet  # the progress bar
        calls.append(id)
        torch.save({'id': id}, output)

    calls = []
    monkeypatch.setattr(gdown, 'download', download)
    return calls


@pytest.fixture
def server(tmp_path, monkeypatch):
    """The address at which ``tmp_path`` is served."""
    monkeypatch.setenv('no_proxy', '127.0.0.1')
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(('127.0.0.1', 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield f'http://127.0.0.1:{running.server_port}'
        running.shutdown()


def visible_files(cache):
    return sorted(path.name for path in cache.iterdir() if path.suffix != '.lock')


def test_a_name_and_its_links_are_one_download(drive, cache):
    links = f'file/d/{DEFAULT_ID}/view?usp=sharing', f'uc?id={DEFAULT_ID}', f'open?id={DEFAULT_ID}'
    for source in (DEFAULT_WEIGHTS, *(f'https://drive.google.com/{link}' for link in links)):
        assert read_weights_file(source) == {'id': DEFAULT_ID}
    assert drive == [DEFAULT_ID]
    assert visible_files(cache) == [f'{DEFAULT_WEIGHTS}.pth']


def test_anybodys_drive_link_works(drive):
    for file_id in ('mine', 'yours', 'mine'):
        assert read_weights_file(f'https://drive.google.com/file/d/{file_id}') == {'id': file_id}
    assert drive == ['mine', 'yours']


def test_ranks_that_start_together_download_once(drive):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read_weights_file, [DEFAULT_WEIGHTS] * 4)) == [{'id': DEFAULT_ID}] * 4
    assert drive == [DEFAULT_ID]


@pytest.mark.parametrize(
    ('failure', 'reason'),
    [
        (gdown.FileURLRetrievalError('Failed:\n\n\tToo many users'), 'Failed: Too many users'),
        (gdown.DownloadError('ended early'), 'ended early'),
        (requests.ConnectionError('no route'), 'no route'),
        (None, 'is a web page'),
    ],
)
def test_a_failure_caches_nothing_and_its_advice_works(failure, reason, cache, monkeypatch):
    def download(output, **_):
        Path(f'{output}.part' if failure else output).write_text(PAGE)
        if failure:
            raise failure

    monkeypatch.setattr(gdown, 'download', download)
    with pytest.raises(CheckpointError, match=reason) as error:
        read_weights_file(DEFAULT_WEIGHTS)
    assert visible_files(cache) == []
    assert f'in a browser: https://drive.google.com/file/d/{DEFAULT_ID}\n' in str(error.value)
    assert 'github.com/wjn922/ReferFormer' in str(error.value)
    torch.save({'by': 'hand'}, re.search('move it to: (.*)', str(error.value))[1])
    assert read_weights_file(DEFAULT_WEIGHTS) == {'by': 'hand'}


def test_fteas_file_must_be_fetched_by_hand():
    with pytest.raises(
        CheckpointError, match=r'browser: https://pan.baidu.com/\S+ \(share code bysa'
    ):
        read_weights_file('ftea_swin-t_jhmdb_authors')


def test_a_url_is_downloaded_once(server, tmp_path):
    torch.save({'a': 1}, tmp_path / 'served.pth')
    assert read_weights_file(f'{server}/served.pth') == {'a': 1}
    (tmp_path / 'served.pth').unlink()
    assert read_weights_file(f'{server}/served.pth') == {'a': 1}
    with pytest.raises(CheckpointError, match=r'Cannot download .*absent.pth.*404'):
        read_weights_file(f'{server}/absent.pth')


def test_a_web_page_is_never_cached_and_one_in_the_cache_is_replaced(server, tmp_path, cache):
    (served := tmp_path / 'served.pth').write_text(PAGE)
    with pytest.raises(CheckpointError, match='is a web page'):
        read_weights_file(f'{server}/served.pth')
    assert visible_files(cache) == []
    torch.save({'a': 1}, served)
    assert read_weights_file(f'{server}/served.pth') == {'a': 1}
    (cache / visible_files(cache)[0]).write_text(PAGE)
    assert read_weights_file(f'{server}/served.pth') == {'a': 1}


@pytest.mark.parametrize(
    ('source', 'advice'),
    [
        ('referformer_r50_ytvs', 'Similar names: referformer_r50_ytvos'),
        ('neg_r50_ytvos', 'No released weights have that name'),
        ('work_dirs/referformer_r50_refcoco/epoch_12.pth', 'load_from=referformer_r50_refcoco$'),
    ],
)
def test_a_source_that_does_not_exist_gets_advice(source, advice, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CheckpointError, match=advice):
        read_weights_file(source)


@pytest.mark.parametrize('command', ['test', 'convert', 'train'])
def test_a_command_takes_a_name(
    command, tiny_config_file, tiny_checkpoint, tmp_path, monkeypatch, cache
):
    monkeypatch.setattr(gdown, 'download', lambda output, **_: shutil.copy(tiny_checkpoint, output))
    name = 'mttr_swin-t_jhmdb'
    options = '--cfg-options', f'load_from={name}', 'train_cfg.max_epochs=1', 'param_scheduler=None'
    arguments = dict(
        test=[tiny_config_file, name],
        convert=[name, str(tmp_path / 'small.pth')],
        train=[tiny_config_file, *options],
    )
    main([command, *arguments[command]])
    assert visible_files(cache) == ['mttr_swin-t_a2d.pth']


def test_the_index_has_every_released_file_under_its_backbone_and_recipe(shared):
    spec, index = (shared / 'spec/weights.md').read_text(), model_index()
    on_drive = {e.link.rpartition('/')[2] for e in index.values() if 'drive' in (e.link or '')}
    assert on_drive == set(re.findall(r'`(1[-\w]{32})`', spec))
    for backbone, row in re.findall(r'^\| `([-\w]+)` \|(.*)\|$', spec, re.MULTILINE):
        recipes = 'refcoco', 'ytvos', 'ytvos_joint', 'a2d'
        for recipe, cell in zip(recipes, row.split('|'), strict=True):
            if cell.strip():
                assert index[f'referformer_{backbone}_{recipe}'].link.endswith(cell.split('`')[1])


def test_entries_that_share_a_file_have_configs_of_one_network():
    for entry in model_index().values():
        assert entry.name in shipped_configs()
        if entry.link and entry.cached.stem != entry.name:
            own, first = (load_config(name).model for name in (entry.name, entry.cached.stem))
            assert {**own, 'test_cfg': None} == {**first, 'test_cfg': None}


def test_models_says_which_to_pick_and_what_is_cached(drive, capsys):
    read_weights_file('referformer_r50_davis17')
    main(['models'])
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) < 15
    assert re.fullmatch(rf'{DEFAULT_WEIGHTS} .*the default.* J&F 62.6 .* no', lines[1])
    assert [line.split()[0] for line in lines if line.endswith('yes')] == ['referformer_r50_ytvos']


def test_models_can_list_every_config(capsys):
    main(['models', '--all'])
    words = [line.split()[0] for line in capsys.readouterr().out.splitlines() if line]
    assert sorted(word for word in words if '_' in word) == sorted(shipped_configs())
