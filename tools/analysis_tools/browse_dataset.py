"""Draw what a model is fed: frames, sentences and masks, after sampling and augmentation."""

import argparse
from itertools import islice
from pathlib import Path

import numpy as np
from mmengine.registry import init_default_scope
from mmengine.runner import Runner, set_random_seed
from PIL import Image

from rvos_mm.cli import run_command
from rvos_mm.cli.runner_options import add_overrides
from rvos_mm.config import load_config
from rvos_mm.engine.overlay_hook import item_name
from rvos_mm.errors import ConfigError
from rvos_mm.masks.sources import Objects
from rvos_mm.structures import RVOSDataSample
from rvos_mm.visualization import draw_panel, tile
from rvos_mm.visualization.panels import spread

MAX_COLUMNS = 10


def draw(frames: np.ndarray, sample: RVOSDataSample) -> Image.Image:
    """A row for each expression. Its object is tinted; all annotated ones are outlined."""
    objects = Objects(sample.gt_instances.ids, sample.gt_instances.masks.numpy())
    shown = spread(len(frames), MAX_COLUMNS)
    panels = []
    for expression in sample.expressions:
        meant, everything = objects.track(expression.object_ids), objects.track(objects.ids)
        for place in shown:
            if place in sample.key_frames:
                key = sample.key_frames.index(place)
                panels.append(
                    draw_panel(frames[place], meant[key], everything[key], expression.text)
                )
            else:
                panels.append(draw_panel(frames[place], None, None, '(context, not supervised)'))
    return tile(panels, len(shown))


def run(args: argparse.Namespace) -> None:
    config = load_config(args.config, dict(args.cfg_options))
    if not (loader := config.get(f'{args.phase}_dataloader')):
        raise ConfigError(f'{args.config} has no {args.phase}_dataloader.')
    init_default_scope(config.get('default_scope', 'rvos_mm'))
    set_random_seed(args.seed)
    batches = Runner.build_dataloader(dict(loader, batch_size=1), seed=args.seed)
    args.out.mkdir(parents=True, exist_ok=True)
    for number, batch in enumerate(islice(batches, args.items)):
        (frames,), (sample,) = batch['inputs'], batch['data_samples']
        draw(frames.numpy(), sample).save(args.out / f'{number:03}_{item_name(sample)}.png')
    print(f'The pictures are in {args.out}')


if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('config')
    parser.add_argument('--phase', choices=['train', 'val', 'test'], default='train')
    parser.add_argument('--items', type=int, default=16)
    parser.add_argument('--seed', type=int, default=0)
    parser.add_argument('--out', type=Path, default='work_dirs/browse', metavar='DIR')
    add_overrides(parser)
    run_command(run, parser.parse_args())
