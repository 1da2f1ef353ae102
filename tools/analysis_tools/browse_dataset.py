"""Draw what a model is fed: frames, sentences and masks, after sampling and augmentation."""

import argparse
from itertools import islice
from pathlib import Path

from mmengine.registry import init_default_scope
from mmengine.runner import Runner, set_random_seed
from PIL import Image
from torch import Tensor

from rvos_mm.cli import run_command
from rvos_mm.cli.runner_options import add_overrides
from rvos_mm.config import load_config
from rvos_mm.datasets.stream import FrameStream
from rvos_mm.engine.overlay_hook import item_name
from rvos_mm.errors import ConfigError
from rvos_mm.masks.sources import Objects
from rvos_mm.structures import RVOSDataSample
from rvos_mm.visualization import draw_panel, save_picture, tile
from rvos_mm.visualization.panels import spread

MAX_COLUMNS = 10


def draw(frames: Tensor | FrameStream, sample: RVOSDataSample) -> Image.Image:
    """A row for each expression. Its object is tinted; all annotated ones are outlined."""
    places = spread(len(frames), MAX_COLUMNS)
    shown = {i: frame.permute(1, 2, 0).numpy() for i, frame in enumerate(frames) if i in places}
    truths = {
        i: objects_on(sample, sample.key_frames.index(i)) for i in shown.keys() & sample.key_frames
    }
    panels = []
    for expression in sample.expressions:
        for place, frame in shown.items():
            if objects := truths.get(place):
                (meant,), (everything,) = map(objects.track, (expression.object_ids, objects.ids))
                panels.append(draw_panel(frame, meant, everything, expression.text))
            else:
                panels.append(draw_panel(frame, None, None, '(no true mask)'))
    return tile(panels, len(shown))


def objects_on(sample: RVOSDataSample, key: int) -> Objects | None:
    """A training sample holds its masks, and a test sample names their files."""
    if 'gt_instances' in sample:
        return Objects(sample.gt_instances.ids, sample.gt_instances.masks[:, [key]].numpy())
    return sample.video.read_objects([key]) if sample.video.masks else None


def run(args: argparse.Namespace) -> None:
    config = load_config(args.config, dict(args.cfg_options))
    if not (loader := config.get(f'{args.phase}_dataloader')):
        raise ConfigError(f'{args.config} has no {args.phase}_dataloader.')
    init_default_scope(config.get('default_scope', 'rvos_mm'))
    set_random_seed(args.seed)
    batches = Runner.build_dataloader(dict(loader, batch_size=1), seed=args.seed)
    for number, batch in enumerate(islice(batches, args.items)):
        (frames,), (sample,) = batch['inputs'], batch['data_samples']
        save_picture(draw(frames, sample), args.out / f'{number:03}_{item_name(sample)}.png')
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
