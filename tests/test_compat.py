import shutil
import sys
from importlib.util import find_spec

import pytest
import torch
from mmengine.config import Config
from mmengine.registry import RUNNERS, DefaultScope

from rvos_mm.compat import mmcv_ops, opencv
from rvos_mm.compat.safe_load import load_data_only
from rvos_mm.errors import InputError
from tests.helpers import REPOSITORY, run


def test_a_missing_compiled_op_names_itself_and_the_cure():
    from mmcv.ops import nms
    from mmengine.utils.dl_utils import mmcv_full_available

    if not isinstance(sys.modules['mmcv._ext'], mmcv_ops.MissingOps):
        pytest.skip('full mmcv is installed')
    with pytest.raises(NotImplementedError, match=r"'nms'.*full build of mmcv"):
        nms(torch.ones(1, 4), torch.ones(1), 0.5)
    assert not mmcv_full_available()


def test_full_mmcv_keeps_its_own_ops(tmp_path, monkeypatch):
    import mmcv

    (tmp_path / '_ext.py').write_text('compiled = True')
    monkeypatch.setattr(mmcv, '__path__', [str(tmp_path)])
    monkeypatch.delitem(sys.modules, 'mmcv._ext')
    mmcv_ops.install_stand_in()
    assert find_spec('mmcv._ext').origin == str(tmp_path / '_ext.py')


def test_a_missing_desktop_library_is_explained(tmp_path, monkeypatch):
    error = 'libGL.so.1: cannot open shared object file'
    (tmp_path / 'cv2.py').write_text(f'raise ImportError({error!r})')
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, 'cv2')
    with pytest.raises(InputError, match=r'libGL.*opencv-contrib-python-headless'):
        opencv.explain_missing_libraries()


def test_mmactions_models_import_and_its_missing_one_says_so():
    from mmaction.models import DRN

    with pytest.raises(NotImplementedError, match='lacks DRN'):
        DRN()


@pytest.mark.parametrize(
    ('base', 'model'),
    [
        ('rvos_mm::ftea/ftea_swin-t_a2d.py', 'FTEA'),
        ('mmdet::detr/detr_r50_8xb2-150e_coco.py', 'DETR'),
    ],
)
def test_a_config_inherits_from_a_package(tmp_path, base, model):
    (tmp_path / 'mine.py').write_text(f'_base_ = {base!r}')
    assert Config.fromfile(tmp_path / 'mine.py').model.type == model


@pytest.mark.parametrize('imports', ['rvos_mm, mmengine', 'mmengine, rvos_mm'])
def test_a_plain_import_lets_mmengine_read_our_configs(tmp_path, imports):
    (tmp_path / 'mine.py').write_text("_base_ = 'rvos_mm::ftea/ftea_swin-t_a2d.py'")
    code = f'import {imports}; print(mmengine.Config.fromfile("mine.py").model.type)'
    assert run(sys.executable, '-c', code, cwd=tmp_path, PYTHONPATH=str(REPOSITORY)) == 'FTEA\n'


def test_mmengines_own_registry_builds_our_runner(tiny_config, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny_config.pop('work_dir')
    with DefaultScope.overwrite_default_scope('mmengine'):
        runner = RUNNERS.build(tiny_config)
    assert type(runner).__name__ == 'RVOSRunner'
    assert runner.work_dir == str(tmp_path / 'work_dirs/ftea_tiny_shapes')


def test_help_imports_neither_torch_nor_mmengine():
    imported = run(sys.executable, '-X', 'importtime', '-m', 'rvos_mm', '--help').split()
    assert 'rvos_mm.cli' in imported
    assert not {'torch', 'mmengine'} & {*imported}


def test_loading_leaves_torchs_allow_list_as_it_was(tmp_path):
    torch.save({}, tmp_path / 'empty.pth')
    before = set(torch.serialization.get_safe_globals())
    load_data_only(tmp_path / 'empty.pth')
    assert set(torch.serialization.get_safe_globals()) == before


def test_scoring_and_checking_data_import_no_torch(generated_data, tmp_path):
    predictions = shutil.copytree(generated_data / 'custom/masks', tmp_path / 'predictions')
    code = 'import sys; from rvos_mm.cli import main; main(); print("torch" in sys.modules)'
    for command in (['check-data', 'custom'], ['score', 'custom', predictions]):
        assert run(sys.executable, '-c', code, *command, RVOS_DATA=str(generated_data)).endswith(
            'False\n'
        )
