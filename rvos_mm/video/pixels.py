"""From a decoded picture to the (H, W, 3) uint8 RGB that an ordinary screen shows of it."""

import threading
from fractions import Fraction
from functools import lru_cache

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter
from PIL import Image

from rvos_mm.errors import DataError

HIGH_RANGE = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67, ColorTrc.LINEAR)
WIDE_GAMUT = (ColorPrimaries.BT2020, ColorPrimaries.SMPTE431, ColorPrimaries.SMPTE432)
WHITES = {'F': (1, 255, 65535), 'I': (255, 65535)}  # files of these modes state no white
OVERSHOOT = 4  # highlights of a float image may be this much brighter than white


def image_pixels(image: Image.Image, path: str) -> np.ndarray:
    if image.mode.startswith(('I', 'F')):  # converting would clip these to black or white
        values = np.nan_to_num(np.asarray(image), posinf=0, neginf=0)
        image = Image.fromarray(_eight_bits(values, image.mode, path))
    if image.has_transparency_data:
        return _on_black(np.asarray(image.convert('RGBA')))
    return np.asarray(image if image.mode == 'RGB' else image.convert('RGB'))


def video_pixels(frame: av.VideoFrame, converter: VideoReformatter) -> np.ndarray:
    """The converter that PyAV shares between frames has threads, which do not survive a fork."""
    has_alpha = frame.format.has_palette or any(part.is_alpha for part in frame.format.components)
    layout = 'rgba' if has_alpha else 'rgb24'
    if frame.color_trc in HIGH_RANGE or frame.color_primaries in WIDE_GAMUT:
        source = frame.width, frame.height, frame.format.name
        graph = _to_standard_range(*source, layout, threading.get_ident())
        graph.vpush(frame)
        pixels = graph.vpull().to_ndarray()
    else:
        pixels = converter.reformat(frame, format=layout, threads=1).to_ndarray()
    return _upright(_on_black(pixels) if has_alpha else pixels, frame)


def is_sideways(frame: av.VideoFrame) -> bool:
    """Whether a player exchanges the frame's height and width."""
    (x_from_x, y_from_x), _ = _display_matrix(frame)
    return abs(y_from_x) > abs(x_from_x)


def _display_matrix(frame: av.VideoFrame) -> list[list[int]]:
    """The 2 x 2 part that turns and mirrors: a stored (x, y) is shown at ``(x, y) @ matrix``."""
    if (matrix := frame.side_data.get('DISPLAYMATRIX')) is None:
        return [[1, 0], [0, 1]]
    return np.frombuffer(matrix, np.int32).reshape(3, 3)[:2, :2].tolist()


def _upright(pixels: np.ndarray, frame: av.VideoFrame) -> np.ndarray:
    (across, y_from_x), (x_from_y, down) = _display_matrix(frame)
    if is_sideways(frame):
        pixels, across, down = pixels.swapaxes(0, 1), x_from_y, y_from_x
    return pixels[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]


@lru_cache(maxsize=8)
def _to_standard_range(
    width: int, height: int, source: str, target: str, thread: int
) -> av.filter.Graph:
    """FFmpeg takes seconds to build its colour table, so each ``thread`` keeps its filter."""
    graph = av.filter.Graph()
    graph.threads = 1
    graph.link_nodes(
        graph.add_buffer(width=width, height=height, format=source, time_base=Fraction(1)),
        graph.add('scale', out_transfer='bt709', out_primaries='bt709'),
        graph.add('format', target),
        graph.add('buffersink'),
    ).configure()
    return graph


def _on_black(rgba: np.ndarray) -> np.ndarray:
    """What lies under a transparent pixel is not seen."""
    black = Image.new('RGB', (rgba.shape[1], rgba.shape[0]))
    black.paste(picture := Image.fromarray(rgba), mask=picture)
    return np.asarray(black)


def _eight_bits(values: np.ndarray, mode: str, path: str) -> np.ndarray:
    brightest = values.max() / (OVERSHOOT if mode == 'F' else 1)
    whites = [white for white in WHITES.get(mode, (65535,)) if brightest <= white]
    if not whites:
        raise DataError(
            f'{path} has values up to {values.max():g}, so it is unclear which value is white. '
            'Save it with 8 or 16 bits.'
        )
    return (values * (255 / whites[0])).clip(0, 255).round().astype(np.uint8)
