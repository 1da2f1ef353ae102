from copy import deepcopy

import pytest
from mmengine.config import Config

from rvos_mm.cli.runner_options import build_runner
from rvos_mm.config import load_config


@pytest.fixture(autouse=True)
def _unformatted_configs(monkeypatch):
    """mmengine reformats the config five times in a run, which is most of a tiny run's time."""
    pretty_text = Config.pretty_text.fget

    def plain_text(config):
        return pretty_text(Config(config.to_dict(), format_python_code=False))

    monkeypatch.setattr(Config, 'pretty_text', property(plain_text))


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
