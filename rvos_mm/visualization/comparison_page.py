"""One self-contained HTML page that compares models."""

from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from .report import STYLE, data_url

_START = '<!doctype html>\n<html lang="en"><head><meta name="generator" content="rvos-mm compare">'
_END = '</main></body></html>\n'
_TABLE_STYLE = """
.table { overflow-x: auto; margin-bottom: 20px }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: 8px 14px; text-align: right; white-space: nowrap; border-top: 1px solid #e4e9ee }
tr:first-child th { border: 0; color: #566373 } tr > :first-child { text-align: left }
.pair { display: grid; grid-template-columns: 1fr 1fr; gap: 2px; padding: 0 12px 10px }
.pair img { border-radius: 0; margin-bottom: 2px } .pair b { margin-left: 10px }
"""


class Side(NamedTuple):
    """One model's score on a sample and, if its masks are at hand, a picture of one of them."""

    model: str
    score: float
    picture: Image.Image | None


class Duel(NamedTuple):
    """A sentence, where it is from, and what two models made of it."""

    text: str
    place: str
    sides: Sequence[Side]


def render_comparison(
    tables: Mapping[str, Sequence[Sequence[str]]], about: str, duels: Mapping[str, Sequence[Duel]]
) -> str:
    """``tables`` are rows of text under their captions, and ``duels`` are under their headings."""
    parts = [f'<p>{escape(caption)}</p>{_table(rows)}' for caption, rows in tables.items()]
    parts.append(f'<p>{escape(about)}</p>')
    for heading, some in duels.items():
        cards = ''.join(map(_card, some)) or '<p>On no sample.</p>'
        parts.append(f'<h2>{escape(heading)}</h2>')
        parts.append(f'<div class="grid" style="--w: min(440px, 100%)">{cards}</div>')
    return f"""{_START}
<meta charset="utf-8"><title>rvos_mm comparison</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>{STYLE}{_TABLE_STYLE}</style></head>
<body><main><h1>Comparison</h1>{''.join(parts)}{_END}"""


def is_our_page(path: Path) -> bool:
    content = path.read_bytes()
    return content.startswith(_START.encode()) and content.endswith(_END.encode())


def _table(rows: Sequence[Sequence[str]]) -> str:
    lines = (
        ''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in row)
        for row, tag in zip(rows, ['th'] + ['td'] * len(rows), strict=False)
    )
    return f'<div class="card table"><table><tr>{"</tr><tr>".join(lines)}</tr></table></div>'


def _card(duel: Duel) -> str:
    sides = ''
    for model, score, picture in duel.sides:
        image = f'<img alt="{escape(model)}" src="{data_url(picture)}">' if picture else ''
        sides += f'<div>{image}{escape(model)}<b>{100 * score:.1f}</b></div>'
    return (
        f'<figure class="card"><figcaption>{escape(duel.text)}<small>{escape(duel.place)}</small>'
        f'</figcaption><div class="pair">{sides}</div></figure>'
    )
