"""Ships ``configs/`` inside the package, where OpenMMLab tools look for it."""

from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

INDEX = Path('model-index.yml')


class BuildWithConfigs(build_py):
    def run(self) -> None:
        super().run()
        for config in [*Path('configs').rglob('*.py'), *Path().glob('configs/*/*.yml'), INDEX]:
            target = Path(self.build_lib, 'rvos_mm', '.mim', config)
            self.mkpath(str(target.parent))
            self.copy_file(str(config), str(target))


setup(cmdclass={'build_py': BuildWithConfigs})
