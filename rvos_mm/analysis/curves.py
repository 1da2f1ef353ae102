"""Plotting what training runs logged."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rvos_mm.errors import ConfigError, DataError
from rvos_mm.evaluation.score_names import spellings

USUAL_KEYS = ('loss', 'lr', 'J&F', 'mAP', 'mean_iou')
_COLUMNS = 3


@dataclass
class Curve:
    """Values by step or by epoch, as ``unit`` says."""

    unit: str
    points: list[tuple[int, float]] = field(default_factory=list)

    def add(self, at: int, value: float) -> None:
        while self.points and self.points[-1][0] >= at:  # a resumed run did these steps again
            self.points.pop()
        self.points.append((at, value))


def read_curves(work_dir: Path) -> dict[str, Curve]:
    """All that a run logged, by name, across its interruptions."""
    curves: dict[str, Curve] = {}
    for path in sorted(work_dir.glob('*/vis_data/scalars.json')):
        by_step = 'log_metric_by_epoch=False' in path.with_name('config.py').read_text()
        for line in path.read_text().split('\n')[:-1]:  # a killed run may leave half a line
            record = json.loads(line)
            is_validation = 'lr' not in record
            if 'base_lr' in record:  # then 'lr' is only that of the first group of parameters
                record['lr'] = record['base_lr']
            unit = 'epoch' if is_validation and not by_step else 'step'
            skipped = ('step', 'iter', 'epoch') + ('time', 'data_time') * is_validation
            for key in record:
                if key not in skipped:
                    curves.setdefault(key, Curve(unit)).add(record['step'], record[key])
    if not curves:
        raise DataError(f'{work_dir} is not the work folder of a run that has logged a step.')
    return curves


def plot_curves(runs: Mapping[str, Mapping[str, Curve]], keys: Sequence[str] | None) -> Figure:
    """A panel for each curve that ``keys`` name, with a line for each run."""
    logged = list(dict.fromkeys(name for curves in runs.values() for name in curves))
    names = []
    for key in keys or USUAL_KEYS:
        found = [name for name in logged if key == name or key in spellings(name)]
        if keys and not found:
            raise ConfigError(f'No run logged {key}. Choose from: {", ".join(logged)}.')
        names += found
    # Runs that count a score in different units do not share its panel.
    panels = dict.fromkeys(
        (name, curves[name].unit) for name in names for curves in runs.values() if name in curves
    )

    columns, rows = min(len(panels), _COLUMNS), ceil(len(panels) / _COLUMNS)
    figure = Figure(figsize=(4.5 * columns, 3.2 * rows + 0.3 * len(runs)), layout='constrained')
    lines = {}
    for place, (name, unit) in enumerate(panels, start=1):
        axes = figure.add_subplot(rows, columns, place, title=name, xlabel=unit)
        axes.xaxis.set_major_locator(MaxNLocator('auto', integer=True, min_n_ticks=1))
        axes.grid(alpha=0.3)
        for number, (run, curves) in enumerate(runs.items()):
            if name in curves and curves[name].unit == unit:
                x, y = zip(*curves[name].points, strict=True)
                (lines[run],) = axes.plot(x, y, f'C{number % 10}', marker='.' * (len(x) < 50))
    labels = [run.replace('$', r'\$') for run in lines]
    figure.legend(lines.values(), labels, loc='outside lower center', frameon=False)
    return figure
