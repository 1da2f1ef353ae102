"""Count the operations that a training step dispatches from Python, with and without compiling.

A GPU waits while the host dispatches, so these counts bound its speed, and they need no GPU. The
frames are small, which changes the time but hardly the counts. Each step has another size,
to show whether the compiled graphs serve them all.
"""

import argparse
from collections import Counter
from typing import Any

from mmengine.registry import init_default_scope
from stand_ins import SENTENCES, random_language_model, training_batch
from torch._dynamo.utils import counters
from torch.profiler import profile, record_function

from rvos_mm.cli import run_command
from rvos_mm.cli.runner_options import add_overrides
from rvos_mm.config import load_config
from rvos_mm.models.layers import pieces
from rvos_mm.registry import MODELS, SCOPE, build_part

SIZES = [(128, 192), (160, 256), (192, 160), (160, 224)]
PHASES = 'forward', 'backward'
COMPILED = 'Torch-Compiled Region', 'CompiledFunction'


def dispatched(events: Any) -> Counter[str]:
    """By phase, torch's calls that no other one makes, and that no compiled region holds."""
    counts: Counter[str] = Counter()
    for event in events:
        callers, caller = [], event
        while caller := caller.cpu_parent:
            callers.append(caller.name)
        is_inner = any(name.startswith(('aten::', *COMPILED)) for name in callers)
        if event.name.startswith('aten::') and not is_inner:
            counts.update(name for name in callers if name in PHASES)
    return counts


def run(args: argparse.Namespace) -> None:
    config = load_config(args.config, dict(args.cfg_options))
    init_default_scope(SCOPE)
    with random_language_model(config):
        model = build_part(MODELS, config.model).train()
    pieces.CPU_PIECE = pieces.GPU_PIECE  # or the CPU's small pieces would count
    length = config.train_dataloader.dataset.num_frames

    def step(number: int) -> None:
        batch = training_batch(SENTENCES[number % len(SENTENCES)], length, *SIZES[number])
        with record_function('forward'):
            losses = model(**model.data_preprocessor(batch, training=True), mode='loss')
            loss, _ = model.parse_losses(losses)
        with record_function('backward'):
            loss.backward()
        model.zero_grad()

    def report(title: str) -> None:
        with profile() as profiler:
            step(0)
        counts = dispatched(profiler.events())
        phases = ', '.join(f'{counts[phase]} {phase}' for phase in PHASES)
        print(f'{title}: {counts.total()} operations ({phases})', flush=True)

    step(0)
    report('Not compiled')
    model.compile_hot_modules(dict(dynamic=True, backend='aot_eager'))  # this generates no code
    for number, size in enumerate(SIZES[: args.steps]):
        step(number)
        graphs, breaks = counters['stats']['unique_graphs'], counters['graph_break'].total()
        print(f'After a step at {size}: {graphs} graphs, {breaks} graph breaks', flush=True)
    report('Outside the compiled regions')


if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('config')
    parser.add_argument(
        '--steps', type=int, default=len(SIZES), help='compiled, each at a new size'
    )
    add_overrides(parser)
    run_command(run, parser.parse_args())
