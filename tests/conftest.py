import os
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[1]


@pytest.fixture(scope='session')
def shared():
    """The folder of real data and reference outputs, which is not part of the repository."""
    folder = REPOSITORY.parent / 'shared'
    if not folder.is_dir():
        (pytest.fail if os.environ.get('CI') else pytest.skip)(f'needs the reference data in {folder}')
    return folder
