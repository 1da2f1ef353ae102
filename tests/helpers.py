import json
import os
import subprocess
import sys
from pathlib import Path

import torch
from mmengine.dataset import pseudo_collate

from rvos_mm.checkpoints.own_format import stamp
from rvos_mm.registry import DATASETS, MODELS, build_part

REPOSITORY = Path(__file__).parents[1]


def build_model(config, **overrides):
    """A freshly initialised detector in eval mode. ``a__b=1`` sets ``model.a.b``."""
    config.merge_from_dict({f'model.{k.replace("__", ".")}': v for k, v in overrides.items()})
    model = build_part(MODELS, config.model)
    model.init_weights()
    return model.eval()


def first_batch(dataloader_config, size=2):
    dataset = build_part(DATASETS, dataloader_config.dataset)
    return pseudo_collate([dataset[index] for index in range(size)])


def losses_of(model, batch):
    return model(**model.data_preprocessor(batch, training=True), mode='loss')


def run(*command, cwd=REPOSITORY, **variables):
    """Run a command with this environment's Python first on the path; return its output."""
    process = start(*command, cwd=cwd, **variables)
    output, _ = process.communicate(timeout=900)
    assert process.returncode == 0, output[-8000:]
    return output


def start(*command, cwd=REPOSITORY, **variables):
    path = f'{Path(sys.executable).parent}{os.pathsep}{os.environ["PATH"]}'
    return subprocess.Popen(
        list(map(str, command)),
        cwd=cwd,
        env={**os.environ, 'PATH': path, **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def saved_metrics(work_dir):
    (path,) = Path(work_dir).glob('*/metrics.json')
    return json.loads(path.read_text())


@torch.no_grad()
def perturbed(module):
    """Move all weights off their starts, at which many are zero or equal."""
    for parameter in module.parameters():
        parameter += 0.1 * torch.randn_like(parameter)
    return module


def save_checkpoint(config, path):
    """One of ours, with random weights whose masks are neither empty nor full."""
    model = build_model(config)
    for name, part in model.named_children():
        if name != 'text_encoder':
            perturbed(part)
    torch.save(dict(state_dict=model.state_dict(), rvos_mm=stamp(config.to_dict())), path)
    return path


def damage(path, content):
    """Overwrite a file, or with None remove it."""
    if content is None:
        path.unlink()
    else:
        path.write_text(content)
