"""Scoring the runs of an experiment, and tabulating them as ``rvos-mm compare`` does."""

import fnmatch
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mmengine.runner import Runner, TestLoop

from rvos_mm.evaluation.comparison import FORMATS, Comparison
from rvos_mm.evaluation.saved import Report, score_predictions
from rvos_mm.files import whole_or_absent
from rvos_mm.readers.text_files import read_json


def predict_and_score(runner: Runner, dataloader: dict[str, Any], predictions: Path) -> Report:
    """Test the Runner's model as it stands, saving its ``predictions`` to a new JSON file."""
    loop = TestLoop(runner, dataloader, dict(type='DumpPredictions', out_file_path=predictions))
    loop.run()
    dataset = loop.dataloader.dataset
    benchmark = dataset.BENCHMARK(dataset.data_root, dataloader['dataset'].get('split'))
    return score_predictions(benchmark, predictions, benchmark.PROTOCOLS, workers=1)


def save_report(report: Report, path: Path) -> None:
    with whole_or_absent(path, replace=False) as partial:
        report.write_json(partial)


def markdown_tables(runs: Mapping[str, Sequence[Path]], metrics: Sequence[str]) -> str:
    """Each model's means and ranges over its saved reports, and the models' differences.

    Args:
        metrics: Glob patterns of the columns.
    """
    reports = {
        model: {str(path): Report.from_json(read_json(path), path) for path in paths}
        for model, paths in runs.items()
    }
    comparison = Comparison(reports, ranges=True)
    scored = comparison.first.scores[comparison.protocol]
    columns = [name for pattern in metrics for name in fnmatch.filter(scored, pattern)]
    return FORMATS['markdown'](comparison, columns)
