"""What the last OpenMMLab releases need to run on today's torch, transformers and setuptools.

Importing this package makes mmdet and mmaction2 importable. Each module answers one upstream
fault, and acts only where that fault is present.
"""

from . import config_packages, mmaction_imports, mmcv_ops, opencv

opencv.explain_missing_libraries()
mmcv_ops.install_stand_in()
mmaction_imports.repair()
config_packages.enable()
