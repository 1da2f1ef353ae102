"""The page of a comparison: its tables, and the samples on which the models differ most."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from rvos_mm.evaluation.comparison import Comparison, comparison_tables
from rvos_mm.evaluation.comparison.cases import Lead, Scenes, largest_leads
from rvos_mm.evaluation.saved.report import quality
from rvos_mm.readers import Benchmark
from rvos_mm.visualization import draw_panel
from rvos_mm.visualization.comparison_page import Duel, Side, render_comparison


def comparison_page(
    comparison: Comparison,
    metrics: Sequence[str],
    count: int,
    benchmark: Benchmark | None,
    predictions: Mapping[str, Path],
) -> str:
    """HTML with the ``count`` largest leads of each model over the first, and the reverse.

    Args:
        benchmark: With frames and masks, for the pictures. None gives a page without any.
        predictions: Those of the first run of each model that has them.
    """
    baseline, *others = comparison.models
    duels = {}
    for model in others:
        pair, scenes = (baseline, model), None
        if benchmark and all(each in predictions for each in pair):
            scenes = Scenes(benchmark, [predictions[each] for each in pair])
        for winner, loser in [(model, baseline), (baseline, model)]:
            leads = largest_leads(comparison.models[winner][0], comparison.models[loser][0], count)
            duels[f'Where {winner} beats {loser} most'] = [
                _duel(lead, pair, pair.index(winner), scenes) for lead in leads
            ]
    row = comparison.first.expression_rows[0]
    score = 'IoU' if 'iou' in row else f'J&F under the {row["protocol"]} protocol'
    about = f"Each sample below has its {score} in each model's first run."
    if benchmark:
        about += (
            ' The pictures show the frame with the largest lead. The prediction is cyan, and the '
            'truth is outlined in orange.'
        )
    tables = {each.caption: each.rows for each in comparison_tables(comparison, metrics)}
    return render_comparison(tables, about if duels else '', duels)


def _duel(lead: Lead, models: Sequence[str], winner: int, scenes: Scenes | None) -> Duel:
    row, place = lead.row, f'{lead.row["video"]}, {lead.row["target"]}'
    scores = [lead.losing_score] * 2
    scores[winner] = quality(row)
    if scenes is None:
        return Duel(
            row['sentence'], place, [Side(*each, None) for each in zip(models, scores, strict=True)]
        )
    scene = scenes.of(row, winner)
    pictures = [draw_panel(scene.pixels, mask, scene.true) for mask in scene.predicted]
    return Duel(
        row['sentence'],
        f'{place}, frame {scene.frame_name}',
        list(map(Side, models, scores, pictures)),
    )
