"""Make a released or a training checkpoint into a small one that carries its config."""

import argparse
from pathlib import Path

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
    from rvos_mm.checkpoints.published import publishable, text_digest
    from rvos_mm.errors import CheckpointError
    from rvos_mm.registry import MODELS, build_part

    model = init_model(args.config, args.checkpoint, 'cpu', dict(args.cfg_options))
    if model.cfg.get('allow_mismatch') or getattr(model.expression_fusion, 'untrained', False):
        raise CheckpointError(
            f'With this config, parts that {args.checkpoint} lacks would be saved as if they were '
            'trained. Convert it with its own config.'
        )
    as_downloaded = dict(text_encoder=build_part(MODELS, model.cfg.model.text_encoder))
    checkpoint = publishable(model, model.cfg, text_digest(torch.nn.ModuleDict(as_downloaded)))
    with whole_or_absent(args.out) as partial, partial.open('wb') as file:
        torch.save(checkpoint, file)
    print(f'Wrote {args.out} ({args.out.stat().st_size / 1e6:.1f} MB). Recipe: {model.recipe}.')
