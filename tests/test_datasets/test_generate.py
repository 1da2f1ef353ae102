import pytest

from rvos_mm.cli import main
from rvos_mm.config import load_config
from rvos_mm.registry import DATASETS, build_part


def test_the_recipes_read_what_is_generated(tmp_path, monkeypatch):
    main(['generate', str(tmp_path / 'new'), '--videos', '2', '--size', '32'])
    assert [each.name for each in tmp_path.iterdir()] == ['new']
    monkeypatch.setenv('RVOS_DATA', str(tmp_path / 'new'))
    for name, length in {'ftea_swin-t_a2d': 8, 'referformer_r50_ytvos': 5}.items():
        config = load_config(name, {})
        training = build_part(DATASETS, config.train_dataloader.dataset)
        assert len({video.id for video in training.videos}) == 2
        assert len(training[0]['inputs']) == length
        testing = build_part(DATASETS, config.test_dataloader.dataset)
        assert len({video.id for video in testing.videos}) == 1


def test_a_folder_that_exists_is_never_written_to(tmp_path):
    with pytest.raises(SystemExit, match='exists already'):
        main(['generate', str(tmp_path)])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize('option', ['--size=33', '--size=4096', '--videos=0', '--videos=100001'])
def test_impossible_sizes_are_refused(option, tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(['generate', str(tmp_path / 'new'), option])
    assert f'argument {option.partition("=")[0]}' in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
