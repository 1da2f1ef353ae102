"""Time a config's inference, training step, data loader or metrics.

Models have random weights. Inference and training need no data, and with --offline no network.
"""

import argparse
import re
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from mmengine.config import Config
from mmengine.evaluator import Evaluator
from mmengine.optim import build_optim_wrapper
from mmengine.registry import init_default_scope
from mmengine.runner import Runner
from stand_ins import SENTENCES, plain_kernels, random_frames, random_language_model, training_batch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from rvos_mm.apis import RVOSInferencer
from rvos_mm.cli import run_command
from rvos_mm.cli.runner_options import add_overrides
from rvos_mm.config import load_config
from rvos_mm.precision import PRECISIONS, computing_in
from rvos_mm.registry import MODELS, build_part

GIB = 2**30


def seconds(work: Callable[[], object], repeats: int) -> list[float]:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return times


def memory(device: str, peak: bool) -> float:
    """GiB in use, from which the next peak is counted; or that ``peak``. The CPU's needs Linux."""
    if device != 'cpu':
        if not peak:
            torch.cuda.reset_peak_memory_stats(device)
        return torch.cuda.max_memory_allocated(device) / GIB
    if not peak:
        Path('/proc/self/clear_refs').write_text('5')
    status = Path('/proc/self/status').read_text()
    return int(re.findall(r'VmHWM:\s*(\d+)', status)[0]) * 1024 / GIB


def measure(work: Callable[[], object], model: torch.nn.Module, args: argparse.Namespace) -> None:
    loaded = memory(args.device, peak=False)
    with plain_kernels() if args.plain else nullcontext():
        seconds(work, 1 if args.device == 'cpu' else 3)  # the warm-up
        times = seconds(work, args.repeats)
    taken = float(np.median(times))
    peak = memory(args.device, peak=True)
    report = [f'{taken:.3f} s ({min(times):.3f} to {max(times):.3f})']
    if args.device == 'cpu':
        matrix = torch.randn(4096, 4096)
        report.append(f'{taken / min(seconds(lambda: matrix @ matrix, 5)):.1f} units')
    frames, sizes = args.clip[0], [each.numel() for each in model.parameters()]
    report += [
        f'{1 / taken:.2f} steps/s' if args.task == 'train' else f'{frames / taken:.1f} frames/s',
        f'peak {peak:.2f} GiB ({peak - loaded:.2f} above the loaded model)',
        f'{sum(sizes) / 1e6:.1f}M parameters',
    ]
    if args.flops:
        # The counter does not know the fused attention of the CPU.
        with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
            work()
        report.append(f'{counter.get_total_flops() / 1e9:.0f} GFLOP')
    print(', '.join(report))


def inference(config: Config, args: argparse.Namespace) -> None:
    with TemporaryDirectory() as folder:
        torch.save(build_part(MODELS, config.model).state_dict(), file := Path(folder, 'w.pth'))
        inferencer = RVOSInferencer(config, file, args.device, precision=args.precision)
    frames = random_frames(*args.clip)

    def segment(texts: list[list[str]]) -> None:
        for some in [[text] for text in texts] if args.plain else [texts]:
            inferencer(frames, some)

    for count in args.texts:
        texts = [
            [SENTENCES[(number + member) % len(SENTENCES)] for member in range(args.group)]
            for number in range(count)
        ]
        print(f'--texts {count}: ', end='')
        measure(partial(segment, texts), inferencer.model, args)


def train(config: Config, args: argparse.Namespace) -> None:
    model = build_part(MODELS, config.model).to(args.device).train()
    model.compile_hot_modules(config.get('compile'))
    amp = args.precision == 'float16'
    config.optim_wrapper.type = 'AmpOptimWrapper' if amp else 'OptimWrapper'
    optimizer = build_optim_wrapper(model, config.optim_wrapper)
    batch = training_batch(SENTENCES[0], *args.clip)

    def work() -> None:
        with computing_in(args.precision, torch.device(args.device).type):
            losses = model(**model.data_preprocessor(batch, training=True), mode='loss')
        optimizer.update_params(sum(losses.values()))

    measure(work, model, args)


def loader(config: Config, args: argparse.Namespace) -> None:
    start = time.perf_counter()
    one_worker = dict(config.train_dataloader, batch_size=1, num_workers=0)
    batches = Runner.build_dataloader(one_worker, seed=0)
    ready = time.perf_counter()
    torch.set_num_threads(1)  # as in a worker
    count = sum(1 for _ in islice(batches, args.items))
    rate = count / (time.perf_counter() - ready)
    print(f'{len(batches)} items listed in {ready - start:.2f} s, {rate:.1f} clips/s per worker')


@torch.no_grad()
def metrics(config: Config, args: argparse.Namespace) -> None:
    model = build_part(MODELS, config.model).to(args.device).eval()
    evaluator, taken, masks = Evaluator(config.test_evaluator), 0.0, 0
    batches = list(islice(Runner.build_dataloader(config.test_dataloader), args.items))
    for batch in batches:
        samples = model.test_step(batch)
        masks += sum(each.pred_instances.scores.numel() for each in samples)
        start = time.perf_counter()
        evaluator.process(samples, batch)
        taken += time.perf_counter() - start
    taken += seconds(lambda: evaluator.evaluate(sum(len(b['inputs']) for b in batches)), 1)[0]
    print(f'{masks} masks scored in {taken:.2f} s, {masks / taken:.0f} masks/s')


TASKS = {task.__name__: task for task in (inference, train, loader, metrics)}


def run(args: argparse.Namespace) -> None:
    torch.manual_seed(0)
    config = load_config(args.config, dict(args.cfg_options))
    init_default_scope(config.get('default_scope', 'rvos_mm'))
    with random_language_model(config) if args.offline else nullcontext():
        TASKS[args.task](config, args)


def parse_arguments(argv: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('config')
    parser.add_argument('--task', choices=TASKS, default='inference')
    parser.add_argument('--clip', type=int, nargs=3, default=(8, 360, 640), metavar=('T', 'H', 'W'))
    parser.add_argument('--texts', type=int, nargs='+', default=[1], help='objects in one call')
    parser.add_argument('--group', type=int, default=1, help='expressions for each object')
    parser.add_argument('--items', type=int, default=50, help='for the loader and the metrics')
    parser.add_argument('--repeats', type=int, default=3, help='of which the median counts')
    parser.add_argument('--device', default='cuda' if torch.cuda.is_available() else 'cpu')
    parser.add_argument('--precision', choices=PRECISIONS, default='float32')
    parser.add_argument('--plain', action='store_true', help='unfused attention, a call per text')
    parser.add_argument('--flops', action='store_true', help='also count the arithmetic')
    parser.add_argument('--offline', action='store_true', help='build RoBERTa from its config')
    add_overrides(parser)
    return parser.parse_args(argv)


if __name__ == '__main__':
    run_command(run, parse_arguments())
