"""Make a released or a training checkpoint into a small one that carries its config."""

import argparse
from pathlib import Path

from rvos_mm.errors import CheckpointError
from rvos_mm.files import check_absent, whole_or_absent

from .arguments import CHECKPOINT_HELP, add_optional_config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('checkpoint', help=CHECKPOINT_HELP)
    parser.add_argument('out', type=Path, help='the new .pth file')
    add_optional_config(parser)


def run(args: argparse.Namespace) -> None:
    check_absent(args.out)
    import torch

    from rvos_mm.apis import init_model
    from rvos_mm.checkpoints.portable_config import unknown_names
    from rvos_mm.checkpoints.published import publishable
    from rvos_mm.checkpoints.text_encoder_files import FILES_KEY

    model = init_model(args.config, args.checkpoint, 'cpu', dict(args.cfg_options))
    allowed = model.cfg.get('allow_mismatch') or {}
    may_lack_weights = allowed.get('missing') or allowed.get('misshapen')
    if may_lack_weights or getattr(model.expression_fusion, 'untrained', False):
        raise CheckpointError(
            f'With this config, parts that {args.checkpoint} lacks would be saved as if they were '
            'trained. Convert it with its own config.'
        )
    checkpoint = publishable(model)
    with whole_or_absent(args.out, replace=False) as partial, partial.open('wb') as file:
        torch.save(checkpoint, file)

    print(f'Wrote {args.out} ({args.out.stat().st_size / 1e6:.1f} MB). Recipe: {model.recipe}.')
    if FILES_KEY in checkpoint['rvos_mm']:
        print('The text encoder came from a local folder, so the file holds all of it.')
    if foreign := unknown_names(checkpoint['rvos_mm']['config'], allow_plugins=False):
        print(
            f'The model needs {", ".join(foreign)}, which rvos_mm does not provide. Hand on your '
            'module with the file, to be loaded with --cfg-options custom_imports.imports=MODULE. '
            "Another library's part needs your config file instead."
        )
