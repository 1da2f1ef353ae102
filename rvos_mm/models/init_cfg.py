"""For the parts that cannot leave their ``init_cfg`` to mmengine."""

from typing import Any

Entries = list[dict[str, Any]]


def split_init_cfg(init_cfg: dict[str, Any] | Entries | None) -> tuple[Entries, Entries]:
    """The entries that draw weights, and those that load them from a file, which come last."""
    entries = [init_cfg] if isinstance(init_cfg, dict) else init_cfg or []
    loaded = [each for each in entries if 'checkpoint' in each]
    return [each for each in entries if each not in loaded], loaded
