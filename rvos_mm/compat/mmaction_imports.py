"""``mmaction.models`` cannot be imported as mmaction2 1.2.0 was released.

Its wheel lacks the DRN localizer, and its multimodal models import names that transformers 5
removed. Its Swin also makes torch warn of a default that has not changed.
"""

import sys
import warnings
from pathlib import Path
from types import ModuleType

DRN_MODULE = 'mmaction.models.localizers.drn.drn'


class DRN:
    def __init__(self, *args: object, **kwargs: object) -> None:
        raise NotImplementedError("mmaction2's wheel lacks DRN. Install mmaction2 from source.")


def repair() -> None:
    from importlib.metadata import version

    import mmaction
    from mmaction.utils import dependency

    if not Path(mmaction.__file__).with_name('models').joinpath('localizers', 'drn').is_dir():
        placeholder = ModuleType(DRN_MODULE)
        vars(placeholder).update(DRN=DRN)
        sys.modules[DRN_MODULE] = placeholder
    warnings.filterwarnings('ignore', 'torch.meshgrid: in an upcoming release')
    if int(version('transformers').partition('.')[0]) >= 5:
        dependency.WITH_MULTIMODAL = False
