"""mmengine cannot resolve ``_base_ = 'package::path'``.

It knows only a fixed table of packages, and finds them through ``pkg_resources``, which
setuptools no longer has.
"""

from importlib.util import find_spec
from pathlib import Path

from rvos_mm.shipped import CONFIG_DIR


def enable() -> None:
    from mmengine.config import Config

    resolve_upstream = Config._get_cfg_path
    has_pkg_resources = find_spec('pkg_resources') is not None

    def resolve(base: str, filename: str) -> tuple[str, str | None]:
        scope, separator, path = base.partition('::')
        if separator and scope == 'rvos_mm':
            return str(CONFIG_DIR / path), scope
        if separator and not has_pkg_resources and (spec := find_spec(scope)) and spec.origin:
            return str(Path(spec.origin).with_name('.mim') / 'configs' / path), scope
        return resolve_upstream(base, filename)

    Config._get_cfg_path = staticmethod(resolve)
