"""The strokes that all pictures are made of."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageFont
from PIL.PngImagePlugin import PngInfo

from rvos_mm.errors import OutputError
from rvos_mm.files import whole_or_absent

Color = tuple[int, int, int]

GAP = 6
TINT = 0.4
SIGNATURE = 'Software', 'rvos_mm'


def paint(pixels: np.ndarray, mask: np.ndarray, color: Color, line: int, tint: bool = True) -> None:
    """Tint and outline ``mask`` (H, W) on RGB ``pixels``, in place."""
    mask = np.ascontiguousarray(mask, dtype=np.uint8)
    x, y, width, height = cv2.boundingRect(mask)
    if tint and width:
        box = slice(y, y + height), slice(x, x + width)
        blend = np.column_stack([(1 - TINT) * np.eye(3), TINT * np.array(color)])
        cv2.copyTo(cv2.transform(pixels[box], blend), mask[box], pixels[box])
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(pixels, contours, -1, color, line)


@cache
def font(size: int) -> ImageFont.FreeTypeFont:
    """Pillow's own font has Latin letters only."""
    return ImageFont.truetype(Path(matplotlib.get_data_path(), 'fonts/ttf/DejaVuSans.ttf'), size)


def shortened(text: str, size: int, width: float) -> str:
    """``text`` on one line of at most ``width`` pixels in the font of ``size``."""
    text = ' '.join(text.split())
    while len(text) > 1 and font(size).getlength(text) > width:
        text = text[: min(len(text) - 2, int(width))] + '…'
    return text


def tile(panels: Sequence[Image.Image], columns: int) -> Image.Image:
    """Arrange pictures in rows of at most ``columns``."""
    columns = min(columns, len(panels))
    width = max(panel.width for panel in panels) + GAP
    height = max(panel.height for panel in panels) + GAP
    rows = -(-len(panels) // columns)
    sheet = Image.new('RGB', (columns * width + GAP, rows * height + GAP), 'white')
    for index, panel in enumerate(panels):
        row, column = divmod(index, columns)
        sheet.paste(panel, (GAP + column * width, GAP + row * height))
    return sheet


def save_picture(picture: Image.Image, path: Path, **animation: Any) -> None:
    """Write a PNG that is signed as ours. It replaces only a file that is signed so.

    Args:
        **animation: Pillow's arguments for further frames.
    """
    if path.exists() and not _is_signed(path):
        raise OutputError(
            f'{path} exists, and is not from an earlier run. Move it or choose another folder.'
        )
    signature = PngInfo()
    signature.add_text(*SIGNATURE)
    with whole_or_absent(path) as partial:
        picture.save(partial, 'PNG', pnginfo=signature, save_all=bool(animation), **animation)


def _is_signed(path: Path) -> bool:
    try:
        with Image.open(path) as picture:
            return SIGNATURE in picture.info.items()
    except OSError:
        return False
