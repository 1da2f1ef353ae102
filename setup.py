"""Ships the configs and the two scripts inside the package, where OpenMMLab's mim looks."""

from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

SHIPPED = [
    'configs/**/*.py',
    'configs/*/*.yml',
    'model-index.yml',
    'tools/train.py',
    'tools/test.py',
]


class BuildWithConfigs(build_py):
    def run(self) -> None:
        super().run()
        for path in (path for pattern in SHIPPED for path in Path().glob(pattern)):
            target = Path(self.build_lib, 'rvos_mm', '.mim', path)
            self.mkpath(str(target.parent))
            self.copy_file(str(path), str(target))


setup(cmdclass={'build_py': BuildWithConfigs})
