"""The configs and names that come with the package. Finding them imports nothing heavy."""

from pathlib import Path

_PACKAGE_DIR = Path(__file__).parent
_INSTALLED_CONFIGS = _PACKAGE_DIR / '.mim' / 'configs'
CONFIG_DIR = _INSTALLED_CONFIGS if _INSTALLED_CONFIGS.is_dir() else _PACKAGE_DIR.parent / 'configs'

DEFAULT_WEIGHTS = 'referformer_video-swin-t_ytvos_joint'
# This file marks a generated dataset, so that a checkpoint can say what it was trained on.
SHAPES_MARKER = 'GENERATED.txt'


def shipped_configs() -> dict[str, Path]:
    """Each config's file, by name."""
    return {path.stem: path for path in sorted(CONFIG_DIR.glob('[!_]*/**/*.py'))}
