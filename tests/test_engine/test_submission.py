import json
import shutil
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest
import torch
from mmengine import runner
from PIL import Image

from rvos_mm.cli import main
from rvos_mm.engine.submission import Submission
from tests.helpers import REPOSITORY, build_model, perturbed, run


@pytest.fixture
def config(tiny_pairs_config, tmp_path):
    config = tiny_pairs_config('referformer')
    config.test_dataloader.dataset.split = 'test'
    for name in ('first', 'second'):
        torch.save(
            {'state_dict': perturbed(build_model(config)).state_dict()}, tmp_path / f'{name}.pth'
        )
    config.dump(tmp_path / 'config.py')
    return config


@pytest.fixture
def submit(config, tmp_path):
    def command(*options, weights='first', flags=()):
        overrides = [*map(str, flags), *(['--cfg-options', *options] if options else [])]
        main(['test', str(tmp_path / 'config.py'), str(tmp_path / f'{weights}.pth'), *overrides])
        return sorted(Path(config.work_dir).glob('submission_*/submission.zip'))

    return command


def contents(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_youtube_vos_archive_has_a_grey_png_for_each_expression_and_frame(submit):
    (path,) = submit()
    with ZipFile(path) as archive:
        assert len(archive.namelist()) == 2 * 8 * 2
        mask = Image.open(archive.open('Annotations/valid00001/7/00001.png'))
    assert (mask.mode, mask.size) == ('L', (64, 64))
    assert {value for _, value in mask.getcolors()} <= {0, 255}


def test_mevis_archive_has_no_top_folder(submit, generated_data):
    settings = dict(type='MeViSDataset', data_root=generated_data / 'mevis', split='valid')
    (path,) = submit(*(f'test_dataloader.dataset.{key}={value}' for key, value in settings.items()))
    assert set(contents(path)) == {
        f'valid00000/{e}/0000{t}.png' for e in range(3) for t in range(2)
    }


def test_an_interrupted_run_goes_on_where_it_stopped(submit, monkeypatch):
    save, saved = Submission.save, []

    def save_one_video_per_run(submission, sample):
        saved.append(sample['video_id'])
        if len(saved) == 2:
            raise KeyboardInterrupt
        save(submission, sample)

    monkeypatch.setattr(Submission, 'save', save_one_video_per_run)
    with pytest.raises(SystemExit, match='130'):
        submit()
    (path,) = submit()
    assert saved == ['valid00000', 'valid00001', 'valid00001']
    resumed = contents(path)
    shutil.rmtree(path.parent)
    assert contents(*submit()) == resumed


def test_out_holds_every_video_of_a_split_without_masks(submit, tmp_path):
    submit()
    submit(flags=['--out', tmp_path / 'again.json'])
    submit('test_cfg.type=TestLoop', flags=['--out', tmp_path / 'plain.json'])
    records = json.loads((tmp_path / 'again.json').read_text())
    assert len(records) == 2 * 8
    assert records == json.loads((tmp_path / 'plain.json').read_text())


def test_what_needs_masks_is_refused_before_any_inference(submit, tmp_path, monkeypatch):
    monkeypatch.delattr(runner.TestLoop, 'run_iter')
    with pytest.raises(SystemExit, match=r'--report .* no masks'):
        submit(flags=['--report', tmp_path / 'report.html'])
    with pytest.raises(SystemExit, match=r'no masks, so it cannot be scored.*--out'):
        submit('test_cfg.type=TestLoop')


def test_other_weights_or_settings_get_their_own_masks(submit):
    assert len(submit()) == len(submit()) == 1
    assert len(submit(weights='second')) == 2
    assert len(submit('model.test_cfg.window=1')) == 3
    archives = submit('test_dataloader.dataset.groups.guess_pairs=True')
    caveats = [json.loads(path.with_name('about.json').read_text())['caveats'] for path in archives]
    assert sorted(caveats) == [[], [], [], ['multi-expression']]


def test_a_damaged_mask_never_reaches_an_archive(submit):
    (path,) = submit()
    path.unlink()
    (path.parent / 'masks/valid00000/3/00000.png').write_text('x')
    with pytest.raises(SystemExit, match=r'3/00000.png cannot be read'):
        submit()
    assert not path.exists()


def test_two_processes_in_different_folders_write_the_same_archive_and_out(submit, tmp_path):
    test = [sys.executable, '-m', 'rvos_mm', 'test', tmp_path / 'config.py', tmp_path / 'first.pth']
    test += ['--launcher', 'pytorch', '--work-dir', tmp_path / 'two', '--out', tmp_path / '2.json']
    launcher = [sys.executable, '-m', 'rvos_mm.cli.launcher', '--nproc-per-node', 2, '--no-python']
    launcher += ['--standalone', '--local-addr', '127.0.0.1']
    in_own_folder = ['bash', '-c', 'mkdir rank$RANK && cd rank$RANK && exec "$@"', 'bash']
    variables = dict(CUDA_VISIBLE_DEVICES='', PYTHONPATH=str(REPOSITORY))
    run(*launcher, *in_own_folder, *test, cwd=tmp_path, **variables)

    (alone,) = submit(flags=['--out', tmp_path / '1.json'])
    assert contents(*tmp_path.glob('two/*/submission.zip')) == contents(alone)
    one, two = (json.loads((tmp_path / f'{name}.json').read_text()) for name in '12')
    assert [record['masks'] for record in two] == [record['masks'] for record in one]
    assert not list(tmp_path.glob('rank*/*'))
