import functools
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
import torch

from rvos_mm.apis import init_model
from rvos_mm.checkpoints.files import read_weights_file
from rvos_mm.errors import CheckpointError
from tests.helpers import build_model


@pytest.fixture
def weights(tiny_config):
    return build_model(tiny_config).state_dict()


@pytest.fixture
def load(tiny_config, tmp_path):
    def save_and_load(content, **options):
        torch.save(content, tmp_path / 'weights.pth')
        return init_model(tiny_config, tmp_path / 'weights.pth', 'cpu', options)

    return save_and_load


@pytest.mark.parametrize(
    ('kind', 'key'),
    [('missing', 'reference_head.bias'), ('misshapen', 'reference_head.bias'), ('extra', 'spare')],
)
def test_a_mismatch_is_an_error_unless_the_config_expects_it(weights, load, kind, key):
    weights[key] = torch.ones(7)
    if kind == 'missing':
        del weights[key]
    with pytest.raises(CheckpointError, match=rf'1 {kind} \(such as {key}'):
        load({'state_dict': weights})
    model = load({'state_dict': weights}, allow_mismatch={kind: [key]})
    assert torch.equal(model.reference_head.weight, weights['reference_head.weight'])


class TouchesAFile:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_file_that_would_run_code_is_refused(load, tmp_path):
    with pytest.raises(CheckpointError, match='could run code'):
        load({'state_dict': TouchesAFile(tmp_path / 'touched')})
    assert not (tmp_path / 'touched').exists()


def test_a_newer_format_asks_for_an_upgrade(weights, load):
    with pytest.raises(CheckpointError, match=r'format 99.*Upgrade'):
        load({'state_dict': weights, 'rvos_mm': {'format_version': 99}})


def test_a_truncated_file_is_named(tmp_path):
    path = tmp_path / 'cut.pth'
    torch.save({'a': torch.ones(100)}, path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(CheckpointError, match=r'cut.pth is damaged'):
        read_weights_file(path)


def test_a_url_is_downloaded_once(tmp_path, monkeypatch):
    monkeypatch.setenv('TORCH_HOME', str(tmp_path / 'cache'))
    monkeypatch.setenv('no_proxy', '127.0.0.1')
    torch.save({'a': 1}, tmp_path / 'served.pth')
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(('127.0.0.1', 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        folder = f'http://127.0.0.1:{server.server_port}'
        assert read_weights_file(f'{folder}/served.pth') == {'a': 1}
        with pytest.raises(CheckpointError, match=r'Cannot download .*absent.pth.*404'):
            read_weights_file(f'{folder}/absent.pth')
        server.shutdown()
    assert read_weights_file(f'{folder}/served.pth') == {'a': 1}


def test_without_a_checkpoint_there_is_a_warning_and_no_download(tiny_config):
    with pytest.warns(UserWarning, match='weights are random'):
        model = init_model(tiny_config, cfg_options={'model.backbone.pretrained': 'absent.pth'})
    assert not model.training
