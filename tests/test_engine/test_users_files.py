"""Training and testing replace only what they wrote."""

from pathlib import Path

import pytest

from rvos_mm.cli import main
from rvos_mm.errors import OutputError
from rvos_mm.files import check_absent, whole_or_absent


def test_a_failed_write_leaves_nothing_and_spares_a_namesake(tmp_path):
    (mine := tmp_path / 'scores.json.partial').write_text('mine')
    with pytest.raises(KeyboardInterrupt), whole_or_absent(tmp_path / 'scores.json') as partial:
        partial.write_text('half')
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [mine]
    assert mine.read_text() == 'mine'


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    path = tmp_path / 'out.json'
    with (
        pytest.raises(OutputError, match='exists'),
        whole_or_absent(path, replace=False) as partial,
    ):
        partial.write_text('ours')
        path.write_text('mine')
    assert path.read_text() == 'mine'


def test_a_path_that_cannot_be_written_is_refused_before_the_work(tmp_path):
    (tmp_path / 'link').symlink_to('nowhere')
    (tmp_path / 'file').touch()
    with pytest.raises(OutputError, match='exists already'):
        check_absent(tmp_path / 'link')
    with pytest.raises(OutputError, match='file is not a folder'):
        check_absent(tmp_path / 'file/deeper/out.json')


def test_the_saved_config_replaces_only_an_earlier_saved_one(tiny_config_file, tmp_path):
    def train(config, work_dir, steps):
        options = ['--cfg-options', f'train_cfg.max_iters={steps}']
        main(['train', str(config), '--resume', '--work-dir', str(work_dir), *options])

    written = Path(tiny_config_file).read_text()
    train(tiny_config_file, tmp_path, steps=1)  # beside the config
    assert Path(tiny_config_file).read_text() == written

    saved = tmp_path / 'run/tiny.py'
    train(tiny_config_file, saved.parent, steps=1)
    train(tiny_config_file, saved.parent, steps=2)
    assert 'max_iters=2' in saved.read_text()
    train(saved, saved.parent, steps=3)  # now it is an input
    assert 'max_iters=2' in saved.read_text()
    saved.write_text('# my notes')
    train(tiny_config_file, saved.parent, steps=3)
    assert saved.read_text() == '# my notes'


def test_show_dir_replaces_only_its_own_pictures(tiny_config_file, tiny_checkpoint, tmp_path):
    command = [
        'test',
        tiny_config_file,
        str(tiny_checkpoint),
        '--show-dir',
        str(tmp_path / 'shown'),
    ]
    command += ['--cfg-options', 'test_dataloader.dataset.indices=1']
    main(command)
    main(command)
    (picture,) = (tmp_path / 'shown').iterdir()
    picture.write_text('mine')
    with pytest.raises(SystemExit, match=picture.name):
        main(command)
    assert picture.read_text() == 'mine'
