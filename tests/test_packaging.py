import shutil
import sys

from tests.helpers import REPOSITORY, run


def test_the_installed_package_has_its_configs_scripts_and_sources(tmp_path):
    ignored = shutil.ignore_patterns('.*', 'work_dirs', 'data', 'build', '*.egg-info')
    source, site = (
        shutil.copytree(REPOSITORY, tmp_path / 'source', ignore=ignored),
        tmp_path / 'site',
    )
    run(sys.executable, '-m', 'pip', 'install', '--no-deps', '--target', site, source)
    shutil.rmtree(source)

    def python(*arguments):
        return run(sys.executable, *arguments, cwd=tmp_path, PYTHONPATH=str(site))

    assert str(site) in python('-c', 'from rvos_mm.shipped import CONFIG_DIR; print(CONFIG_DIR)')
    listing = '-m', 'rvos_mm', 'models', '--all'
    assert python(*listing) == run(sys.executable, *listing)
    assert (site / 'rvos_mm/compat/deformable_op_binding.cpp').is_file()
    assert (site / 'rvos_mm/.mim/configs/_base_/default_runtime.py').is_file()
    for name in ('train', 'test'):  # where mim looks
        assert f'usage: rvos-mm {name}' in python(site / f'rvos_mm/.mim/tools/{name}.py', '-h')
