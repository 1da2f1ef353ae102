from copy import deepcopy

import pytest

from rvos_mm.cli.runner_options import build_runner
from rvos_mm.config import load_config


@pytest.fixture
def runner_with(tiny_config):
    """Builds a runner of the tiny config with overrides. ``a__b=1`` sets ``a.b``."""

    def build(**overrides):
        dotted = {key.replace('__', '.'): value for key, value in deepcopy(overrides).items()}
        return build_runner(load_config(tiny_config, dotted))

    return build


@pytest.fixture
def trained(runner_with):
    """Trains the tiny config with overrides, and returns the runner."""

    def train(**overrides):
        (runner := runner_with(**overrides)).train()
        return runner

    return train
