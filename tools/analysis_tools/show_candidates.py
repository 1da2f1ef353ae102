"""Draw all candidate masks of the first test items, and say how alike the queries' kernels are."""

import argparse
from pathlib import Path

import torch
import torch.nn.functional as F

from rvos_mm.cli import run_command
from rvos_mm.cli.runner_options import add_runner_options, build_runner, read_config
from rvos_mm.engine.overlay_hook import item_name
from rvos_mm.structures import Candidates, RVOSDataSample
from rvos_mm.visualization import tile
from rvos_mm.visualization.candidates import draw_candidates, mean_similarity


def draw(frames: torch.Tensor, sample: RVOSDataSample, candidates: Candidates, out: Path) -> None:
    """A batch's first expression, on its first key frame."""
    logits = candidates.final_mask_logits()[0, :1]
    height, width = sample.img_shape
    masks = F.interpolate(logits, sample.batch_input_shape, mode='bilinear')[0] > 0
    panels = draw_candidates(
        frames[sample.key_frames[0]].numpy(),
        masks[:, :height, :width],
        candidates.scores[0, 0],
        candidates.descriptors[-1, 0, 0],
        sample.expressions[0].text,
    )
    out.mkdir(parents=True, exist_ok=True)
    tile(panels, columns=6).save(out / f'{item_name(sample)}.png')


@torch.no_grad()
def run(args: argparse.Namespace) -> None:
    runner = build_runner(read_config(args))
    runner.load_checkpoint(args.checkpoint)
    model, similarities = runner.model.eval(), []
    out = Path(runner.work_dir, 'candidates')
    for number, batch in enumerate(runner.test_dataloader):
        candidates = model(**model.data_preprocessor(batch), mode='tensor')
        similarities.append(mean_similarity(candidates.descriptors[-1]).flatten())
        if number < args.pictures:
            draw(batch['inputs'][0], batch['data_samples'][0], candidates, out)
    print(f'Mean |cosine| between the kernels of two queries: {torch.cat(similarities).mean():.3f}')
    print(f'The pictures are in {out}')


if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('config')
    parser.add_argument('checkpoint')
    parser.add_argument('--pictures', type=int, default=8)
    add_runner_options(parser)
    run_command(run, parser.parse_args())
