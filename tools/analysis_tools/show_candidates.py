"""Draw all candidate masks of the first test items, and say how alike the queries' kernels are."""

import argparse
from pathlib import Path

import torch
import torch.nn.functional as F
from PIL import Image

from rvos_mm.cli import run_command
from rvos_mm.cli.runner_options import add_runner_options, build_runner, read_config
from rvos_mm.engine.overlay_hook import item_name
from rvos_mm.models import ReferringDetector
from rvos_mm.structures import Candidates, RVOSDataSample
from rvos_mm.visualization import save_picture, tile
from rvos_mm.visualization.candidates import draw_candidates, mean_similarity


def draw(model: ReferringDetector, sample: RVOSDataSample, candidates: Candidates) -> Image.Image:
    """A batch's first expression, on its first key frame."""
    logits = model.draw_masks(candidates.of_expression(0))[0, 0, :1]
    height, width = sample.img_shape
    masks = F.interpolate(logits, sample.batch_input_shape, mode='bilinear')[0] > 0
    assert sample.video.frames is not None
    panels = draw_candidates(
        sample.video.frames.read(sample.video.key_frames[:1])[0],
        masks[:, :height, :width],
        model.scores(candidates)[0, 0],
        candidates.descriptors[0, 0, 0],
        sample.expressions[0].text,
    )
    return tile(panels, columns=6)


@torch.no_grad()
def run(args: argparse.Namespace) -> None:
    runner = build_runner(read_config(args))
    runner.load_checkpoint(args.checkpoint)
    model, similarities = runner.model.eval(), []
    out = Path(runner.work_dir, 'candidates')
    for number, batch in enumerate(runner.test_dataloader):
        # Of a long video, only the start.
        batch['inputs'] = [getattr(frames, 'head', frames) for frames in batch['inputs']]
        for frames, sample in zip(batch['inputs'], batch['data_samples'], strict=True):
            keys = [key for key in sample.key_frames if key < len(frames)] or [0]
            sample.set_metainfo(dict(key_frames=keys))
        candidates = model(**model.data_preprocessor(batch), mode='tensor').last_layer()
        similarities.append(mean_similarity(candidates.descriptors).flatten())
        if number < args.pictures:
            sample = batch['data_samples'][0]
            save_picture(draw(model, sample, candidates), out / f'{item_name(sample)}.png')
    print(f'Mean |cosine| between the kernels of two queries: {torch.cat(similarities).mean():.3f}')
    print(f'The pictures are in {out}')


if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('config')
    parser.add_argument('checkpoint')
    parser.add_argument('--pictures', type=int, default=8)
    add_runner_options(parser)
    run_command(run, parser.parse_args())
