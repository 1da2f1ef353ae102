import gc
import os

import pytest
import torch
from hypothesis import settings
from mmengine.config import Config
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import PreTrainedTokenizerFast, RobertaConfig, RobertaModel

from rvos_mm.config import load_config
from rvos_mm.datasets.moving_shapes import COLORS, MOTIONS, SHAPES, write_moving_shapes
from tests.formats import write_all
from tests.helpers import REPOSITORY, save_checkpoint

settings.register_profile('seeded', derandomize=True, deadline=None, database=None)
settings.load_profile('seeded')


def pytest_collection_finish():
    # mmengine collects garbage for every dataset, which would walk all of torch each time.
    gc.freeze()


def pytest_runtest_setup(item):
    if item.get_closest_marker('gpu') and not torch.cuda.is_available():
        pytest.skip('needs a CUDA device')


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


@pytest.fixture(autouse=True)
def _unformatted_configs(monkeypatch):
    """mmengine reformats the config five times in a run, which is most of a tiny run's time."""
    pretty_text = Config.pretty_text.fget

    def plain_text(config):
        return pretty_text(Config(config.to_dict(), format_python_code=False))

    monkeypatch.setattr(Config, 'pretty_text', property(plain_text))


@pytest.fixture(scope='session')
def shared():
    """The folder of real data and reference outputs, which is not part of the repository."""
    folder = REPOSITORY.parent / 'shared'
    if not folder.is_dir():
        give_up = pytest.fail if os.environ.get('CI') else pytest.skip
        give_up(f'needs the reference data in {folder}')
    return folder


@pytest.fixture(scope='session')
def tiny_language_model(tmp_path_factory):
    """A folder with a one-layer RoBERTa built from a config, so that no network is needed."""
    words = ['<s>', '<pad>', '</s>', '<unk>', 'the', 'moving', *COLORS, *SHAPES, *MOTIONS]
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(words)}, '<unk>'))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.RobertaProcessing(('</s>', 2), ('<s>', 0))
    folder = tmp_path_factory.mktemp('language_model')
    PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token='<pad>', model_max_length=64
    ).save_pretrained(folder)
    sizes = dict(hidden_size=16, intermediate_size=16, num_hidden_layers=1, num_attention_heads=2)
    sizes |= dict(hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0)
    torch.manual_seed(0)
    RobertaModel(RobertaConfig(vocab_size=len(words), **sizes)).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope='session')
def shapes_root(tmp_path_factory):
    """Generated data in A2D's format. The 9 test items do not divide between two processes."""
    root = tmp_path_factory.mktemp('data') / 'a2d_sentences'
    write_moving_shapes(root, num_train=2, num_test=3)
    return root


@pytest.fixture
def tiny_config(tiny_language_model, shapes_root, tmp_path):
    """The quickstart's config, cut down to two epochs of two steps."""
    return load_config(
        'ftea_tiny_shapes',
        {
            'model.text_encoder.name': tiny_language_model,
            'train_dataloader.dataset.data_root': str(shapes_root),
            'test_dataloader.dataset.data_root': str(shapes_root),
            'train_dataloader.batch_size': 3,
            'train_cfg.max_epochs': 2,
            'work_dir': str(tmp_path / 'run'),
        },
    )


@pytest.fixture
def tiny_config_file(tiny_config, tmp_path):
    tiny_config.dump(tmp_path / 'tiny.py')
    return str(tmp_path / 'tiny.py')


@pytest.fixture
def tiny_checkpoint(tiny_config, tmp_path):
    return save_checkpoint(tiny_config, tmp_path / 'tiny.pth')


@pytest.fixture(scope='session')
def generated_data(tmp_path_factory):
    """A value for RVOS_DATA, with every dataset."""
    write_all(root := tmp_path_factory.mktemp('generated'))
    return root


@pytest.fixture
def tiny_pairs_config(tiny_language_model, generated_data, tmp_path):
    """Loads the config of the small 'referformer' or 'neg'."""

    def load(model):
        root = str(generated_data / 'ref-youtube-vos')
        options = {f'{each}_dataloader.dataset.data_root': root for each in ('train', 'test')}
        options |= {'model.text_encoder.name': tiny_language_model, 'train_cfg.max_epochs': 1}
        options |= {'train_dataloader.dataset.split': 'train', 'train_dataloader.batch_size': 2}
        options['model.transformer.num_queries'] = 3
        return load_config(f'{model}_tiny_pairs', {**options, 'work_dir': str(tmp_path / model)})

    return load
