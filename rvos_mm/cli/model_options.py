"""The arguments that choose the model for a user's own videos."""

import argparse
from typing import TYPE_CHECKING, Any

from rvos_mm.precision import PRECISIONS

from .arguments import CHECKPOINT_HELP, add_optional_config, positive

if TYPE_CHECKING:
    from rvos_mm.apis import RVOSInferencer


def add_model_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group('the model')
    group.add_argument(
        '--checkpoint',
        metavar='WEIGHTS',
        help=f"{CHECKPOINT_HELP} (default: the authors' ReferFormer, which is downloaded once)",
    )
    group.add_argument('--refine', action='store_true', help='refine the masks with SAM 2')
    group.add_argument(
        '--size',
        type=positive,
        metavar='PIXELS',
        help="the frames' shorter side as the model sees it (default: the config's)",
    )
    add_device_options(group)
    add_optional_config(parser)


def add_device_options(group: Any) -> None:
    """Add them to a parser, or to a group of its arguments."""
    group.add_argument(
        '--precision',
        choices=PRECISIONS,
        help="the number type; those with 16 bits are meant for a GPU (default: the config's)",
    )
    group.add_argument(
        '--device', help='where to run, such as cpu or cuda:1 (default: a GPU if there is one)'
    )


def load_inferencer(args: argparse.Namespace) -> 'RVOSInferencer':
    from rvos_mm.apis import RVOSInferencer
    from rvos_mm.apis.summary import name_model

    inferencer = RVOSInferencer(device=args.device, **model_choices(args))
    device = inferencer.model.data_preprocessor.device
    print(f'{name_model(inferencer.settings)} Device: {device}.', flush=True)
    return inferencer


def model_choices(args: argparse.Namespace) -> dict[str, Any]:
    """The inferencer's arguments that decide the masks."""
    return dict(
        config=args.config,
        checkpoint=args.checkpoint,
        cfg_options=dict(args.cfg_options),
        refine=args.refine,
        size=args.size,
        precision=args.precision,
    )
