"""torch >= 2.6 loads only allow-listed types, and mmengine gives it no list."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import torch

# MTTR saves its best score as a NumPy scalar, which NumPy 1 and 2 pickle under different names.
_make_scalar = np.float64().__reduce__()[0]
_ALLOWED: list[Any] = [
    _make_scalar,
    (_make_scalar, 'numpy.core.multiarray.scalar'),
    Namespace,  # ReferFormer saves its command line
    np.dtype,
    np.dtypes.Float32DType,
    np.dtypes.Float64DType,
    np.dtypes.Int64DType,
]


def load_data_only(path: Path) -> Any:
    """``torch.load`` to the CPU that never runs code from the file."""
    # Leaving the context removes its entries, also those that the process had allowed before.
    allowed_before = torch.serialization.get_safe_globals()
    additions = [entry for entry in _ALLOWED if entry not in allowed_before]
    with torch.serialization.safe_globals(additions):
        return torch.load(path, map_location='cpu', weights_only=True)
