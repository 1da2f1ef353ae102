"""What the last OpenMMLab releases need to run on today's torch, transformers and setuptools.

Each module answers one upstream fault, and acts only where that fault is present. A package is
repaired when it is imported, so ``import rvos_mm`` is enough and takes no time.
"""

from . import config_packages, mmaction_imports, mmcv_ops, opencv
from .import_hook import when_imported

when_imported('mmengine', config_packages.enable, opencv.explain_missing_libraries)
when_imported('mmcv', mmcv_ops.install_stand_in)
when_imported('mmaction', mmaction_imports.repair)
