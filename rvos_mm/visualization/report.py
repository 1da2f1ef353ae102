"""One self-contained HTML page on a test run."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape
from io import BytesIO
from typing import NamedTuple

import numpy as np
from PIL import Image

BINS = 10
STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1d2733; background: #f5f7f9; margin: 0 }
main { max-width: 1080px; margin: auto; padding: 16px 24px 48px; overflow-wrap: anywhere }
h1 { margin-bottom: 4px } h2 { margin: 32px 0 8px } p { color: #566373; margin: 4px 0 12px }
.grid { display: grid; gap: 12px; grid-template-columns: repeat(auto-fill, minmax(var(--w), 1fr)) }
.card { background: white; border-radius: 8px; box-shadow: 0 1px 3px #0002; margin: 0 }
.metric { padding: 10px 14px; color: #566373; font-size: 13px }
.metric b { display: block; font-size: 22px; color: #1d2733 }
.bars { display: flex; align-items: end; gap: 6px; padding: 16px; font-size: 13px }
.bars > div { flex: 1; text-align: center }
.bar { background: #1593b5; border-radius: 3px 3px 0 0; margin-bottom: 4px; min-height: 1px }
figure img { display: block; width: 100%; border-radius: 8px 8px 0 0 }
figcaption { padding: 8px 12px 10px } figcaption small { display: block; color: #566373 }
"""


class Case(NamedTuple):
    """An expression's mean IoU, where it is from, and a picture of its worst frame."""

    iou: float
    place: str
    text: str
    picture: Image.Image


def render_report(
    facts: Mapping[str, str],
    metrics: Mapping[str, float],
    ious: Sequence[float],
    worst: Sequence[Case],
) -> str:
    about = ' · '.join(f'{escape(name)}: {escape(value)}' for name, value in facts.items())
    scores = ''.join(
        f'<div class="card metric"><b>{100 * value:.1f}</b>{escape(name)}</div>'
        for name, value in metrics.items()
    )
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>rvos_mm test report</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><style>{STYLE}</style></head>
<body><main><h1>Test report</h1><p>{about}</p>
<h2>Scores, in percent</h2><div class="grid" style="--w: 160px">{scores}</div>
<h2>IoU of the {len(ious)} samples</h2>
<p>A sample is one expression in one clip, against its own object, averaged over its frames.</p>
<div class="card bars">{_histogram(ious)}</div>
<h2>The {len(worst)} worst</h2>
<p>Each on its worst frame. The prediction is cyan, and the truth is outlined in orange.</p>
<div class="grid" style="--w: 240px">{''.join(map(_figure, worst))}</div>
</main></body></html>
"""


def _histogram(ious: Sequence[float]) -> str:
    counts, edges = np.histogram(ious, BINS, range=(0, 1))
    return ''.join(
        f'<div>{count}<div class="bar" style="height: {160 * count // counts.max()}px"></div>'
        f'{low:.1f}&ndash;{low + 1 / BINS:.1f}</div>'
        for count, low in zip(counts, edges, strict=False)
    )


def data_url(picture: Image.Image) -> str:
    picture.save(jpeg := BytesIO(), 'JPEG', quality=88)
    return f'data:image/jpeg;base64,{b64encode(jpeg.getvalue()).decode()}'


def _figure(case: Case) -> str:
    return (
        f'<figure class="card"><img alt="{escape(case.text)}" '
        f'src="{data_url(case.picture)}">'
        f'<figcaption>{escape(case.text)}'
        f'<small>IoU {case.iou:.2f} · {escape(case.place)}</small></figcaption></figure>'
    )
