"""Print how alike a model's candidate kernels are on a config's test set."""

import argparse

import torch
import torch.nn.functional as F

from rvos_mm.cli import run_command
from rvos_mm.cli.runner_options import add_runner_options, build_runner, read_config


def mean_absolute_cosines(kernels: torch.Tensor) -> torch.Tensor:
    """(...) over the pairs of different queries in ``kernels`` (..., Q, D)."""
    directions = F.normalize(kernels, dim=-1)
    others = ~torch.eye(kernels.shape[-2], dtype=torch.bool, device=kernels.device)
    return (directions @ directions.mT)[..., others].abs().mean(dim=-1)


@torch.no_grad()
def run(args: argparse.Namespace) -> None:
    runner = build_runner(read_config(args))
    runner.load_checkpoint(args.checkpoint)
    model, cosines = runner.model.eval(), []
    for batch in runner.test_dataloader:
        candidates = model(**model.data_preprocessor(batch), mode='tensor')
        cosines.append(mean_absolute_cosines(candidates.kernels[-1]).flatten())
    print(f'Mean |cosine| between the kernels of two queries: {torch.cat(cosines).mean():.3f}')


if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('config')
    parser.add_argument('checkpoint')
    add_runner_options(parser)
    run_command(run, parser.parse_args())
