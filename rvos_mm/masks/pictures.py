"""What a person sees in one mask image, whichever way a tool saved it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from PIL import Image
from scipy.ndimage import maximum_filter, minimum_filter

from rvos_mm.errors import DataError

from .frame_masks import distinct_values
from .legend import DAVIS_COLOURS, MAX_OBJECTS, VOID, Colour

LOSSY_FORMATS = ('JPEG', 'MPO', 'AVIF', 'WEBP')
COLOUR_MAPS = ('viridis', 'jet', 'turbo', 'plasma', 'magma', 'inferno', 'cividis')
MAX_FLAT_VALUES = 64  # more than these are shades, not objects
OPAQUE = 255


@dataclass(frozen=True)
class Picture:
    """A mask image as one number for each pixel.

    Attributes:
        kind: 'ids' are surely object ids. 'levels' are flat greys: ids, or a white object.
            'marks' are objects on a background of 0, and tell no ids. 'shades' run from black to
            white, as antialiasing, JPEG and probabilities do.
        pixels: (H, W).
        values: The distinct ones among them, ascending.
        white: The value of white, where the values are brightnesses.
    """

    kind: Literal['ids', 'levels', 'marks', 'shades']
    pixels: np.ndarray
    values: Sequence[int]
    white: int | None = None


def read_picture(image: Image.Image, name: object, known_ids: Collection[int] = ()) -> Picture:
    """Interpret a decoded image, or refuse it by ``name``. ``known_ids`` never count as shades."""
    if image.mode == 'P' and (picture := _palette_ids(image, name, known_ids)):
        return picture
    if image.mode == '1':
        return _marks(np.asarray(image.convert('L')))
    if image.mode == 'F':
        return _floats(np.asarray(image), name, known_ids)
    if image.mode.startswith('I'):
        return _greys(np.asarray(image), 65535, known_ids)
    if image.mode == 'L' and not image.has_transparency_data and image.format not in LOSSY_FORMATS:
        return _greys(np.asarray(image), 255, known_ids)

    rgb, alpha = colour_planes(image)
    if alpha is not None:
        return _see_through(rgb, alpha, name, known_ids)
    lossy, brightest = image.format in LOSSY_FORMATS, np.maximum.reduce(rgb)
    if (brightest - np.minimum.reduce(rgb)).max() > (3 if lossy else 0):
        return _colours(colour_codes(rgb), name, known_ids)
    picture = _greys(brightest, 255, known_ids)
    if image.mode != 'L' and picture.values == [0, 128] and 128 not in known_ids:
        return _colours(colour_codes(rgb), name, known_ids)  # DAVIS' colour for object 7
    # WebP can be lossless too, and is then as flat as a PNG.
    if lossy and not (image.format == 'WEBP' and picture.kind == 'levels'):
        return Picture('shades', brightest, picture.values, 255)
    return picture


def colour_planes(image: Image.Image) -> tuple[np.ndarray, np.ndarray | None]:
    """Red, green and blue (3, H, W), and the opacity (H, W) unless all is equally well seen."""
    bands = image.convert('RGBA' if image.has_transparency_data else 'RGB').split()
    planes = np.stack([np.asarray(band) for band in bands])
    if len(planes) == 3 or planes[3].min() == planes[3].max() > OPAQUE / 4:
        return planes[:3], None
    return planes[:3], planes[3]


def colour_codes(rgb: np.ndarray | Colour) -> np.ndarray:
    """Each colour as the one number 0xRRGGBB."""
    red, green, blue = np.asarray(rgb, dtype=np.int32)
    return red << 16 | green << 8 | blue


def colour_of(code: int) -> Colour:
    return code >> 16, code >> 8 & 255, code & 255


def flat_values(pixels: np.ndarray, side: int) -> set[int]:
    """The values that fill a square of this side somewhere."""
    flat = minimum_filter(pixels, side) == maximum_filter(pixels, side)
    return set(distinct_values(pixels[flat])) if flat.any() else set()


def is_blended(pixels: np.ndarray, values: Sequence[int]) -> bool:
    """Objects fill areas, whereas blending makes many values that occur only in thin lines."""
    if len(values) <= 2 or len(values) > MAX_FLAT_VALUES:
        return len(values) > 2
    return 3 * len(flat_values(pixels, 3)) <= 2 * len(values)


def border_of(pixels: np.ndarray) -> np.ndarray:
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def _marks(pixels: np.ndarray) -> Picture:
    return Picture('marks', pixels, distinct_values(pixels))


def _greys(pixels: np.ndarray, white: int, known_ids: Collection[int]) -> Picture:
    # Most masks are plain white on black, which is quick to tell: 255 + 1 wraps round to 0.
    if pixels.dtype == np.uint8 and (pixels + 1).max() <= 1:
        return Picture('levels', pixels, sorted({int(pixels.min()), int(pixels.max())}), white)
    values = distinct_values(pixels)
    shaded = _are_shades(pixels, values, white, known_ids)
    return Picture('shades' if shaded else 'levels', pixels, values, white)


def _are_shades(
    pixels: np.ndarray, values: Sequence[int], white: int, known_ids: Collection[int]
) -> bool:
    # Probabilities may be flat, but then their background is not quite black.
    lacks_black = values[0] > 0 and values[-1] > white / 2
    if all(0 <= value <= MAX_OBJECTS or value in (VOID, white, *known_ids) for value in values):
        return lacks_black and len(values) == 2 and values[-1] not in known_ids
    return lacks_black or is_blended(pixels, values)


def _floats(pixels: np.ndarray, name: object, known_ids: Collection[int]) -> Picture:
    if not (pixels.min() >= 0 and pixels.max() <= 65535):
        raise DataError(
            f'{name} holds values from {pixels.min():g} to {pixels.max():g}, which are neither '
            'object ids nor probabilities. Threshold it, and save it as a PNG.'
        )
    if (pixels == pixels.round()).all():
        picture = _greys(pixels.astype(np.int32), 255, known_ids)
        return picture if picture.values[-1] > 1 else Picture('ids', picture.pixels, picture.values)
    shades = (pixels * (255 if pixels.max() <= 1 else 1)).round().astype(np.int32)
    return Picture('shades', shades, distinct_values(shades), 255)


def _palette_ids(image: Image.Image, name: object, known_ids: Collection[int]) -> Picture | None:
    """The indices as ids, or None if the palette only compresses a picture that had none."""
    indices = np.asarray(image)
    picture = Picture('ids', indices, distinct_values(indices))
    image.apply_transparency()
    palette = image.getpalette('RGBA') or []
    entries = {
        index: tuple(palette[4 * index : 4 * index + 4]) or (0, 0, 0, OPAQUE)
        for index in sorted({0, *picture.values})
    }
    colours = {index: entry[:3] for index, entry in entries.items()}
    if all(colour == DAVIS_COLOURS[index] for index, colour in colours.items()):
        shaded = _are_shades(indices, picture.values, 255, known_ids)
        return Picture('shades', indices, picture.values, 255) if shaded else picture
    if len(set(entries.values())) < len(entries):  # saved without a palette
        return picture
    if all(colour == (index,) * 3 for index, colour in colours.items()):
        return None

    brightness = {i: 3 * r + 6 * g + b if alpha else -1 for i, (r, g, b, alpha) in entries.items()}
    darkest = min(brightness, key=brightness.__getitem__)
    if darkest != 0:  # index 0 may still be the background, if that was given a colour
        if np.mean(border_of(indices) == 0) <= 0.5 or _on_colour_map(colours[0]) is not None:
            return None
        if brightness[darkest] <= 0:
            raise DataError(inverted(name))
    if all(each in DAVIS_COLOURS[: MAX_OBJECTS + 1] for each in colours.values()):
        return None  # an optimiser has reordered DAVIS' palette
    if all(len(set(each)) == 1 and each[0] <= MAX_OBJECTS for each in colours.values()):
        return None  # or has replaced a grey label map's ids by indices
    may_blend = len(entries) > MAX_OBJECTS or _one_hue(colours.values())
    return None if may_blend and is_blended(indices, picture.values) else picture


def _one_hue(colours: Collection[Sequence[int]]) -> bool:
    """Whether these are lighter and darker shades of one colour."""
    lit = [each for each in colours if max(each) >= 32]
    if len(lit) < 2 or min(map(max, lit)) > 0.8 * max(map(max, lit)):
        return False
    return np.ptp([np.divide(each, max(each)) for each in lit], axis=0).max() < 0.1


def _see_through(
    rgb: np.ndarray, alpha: np.ndarray, name: object, known_ids: Collection[int]
) -> Picture:
    """What is transparent is background, whatever colour lies under it."""
    codes, opacity = colour_codes(rgb), _greys(alpha, OPAQUE, ())
    if border_of(alpha).min() == OPAQUE:
        raise DataError(
            f'{name} is opaque all round and transparent inside, so it is unclear which part is '
            'the object. Save the object as white on black.'
        )
    if opacity.values == [0] and 1 < len(distinct_values(codes)) <= MAX_OBJECTS:
        raise DataError(f'{name} holds a mask, but is wholly transparent. Save it as RGB or grey.')
    seen = distinct_values(codes[alpha > 0]) if alpha.any() else [0]
    if opacity.kind == 'shades':
        areas = flat_values(np.where(alpha > OPAQUE / 2, codes, -1), 3) - {-1}
        if len(seen) <= MAX_FLAT_VALUES and len(areas) > 1:
            raise DataError(
                f'{name} has several colours that fade into transparency. Save it without '
                'antialiasing, as a palette or grey PNG.'
            )
        return opacity
    if seen == [0] or is_blended(codes * (alpha > 0), seen):  # a silhouette, or a cut-out
        return Picture('marks', alpha, opacity.values, OPAQUE)
    if all(len(set(colour_of(code))) == 1 for code in seen) and seen[-1] != 0xFFFFFF:
        return _greys(rgb[0] * (alpha > 0), 255, known_ids)
    if len(seen) == 1 and colour_of(seen[0]) not in DAVIS_COLOURS:
        return Picture('marks', alpha, opacity.values, OPAQUE)
    return _colours(codes * (alpha > 0), name, known_ids)


def _colours(codes: np.ndarray, name: object, known_ids: Collection[int]) -> Picture:
    values = distinct_values(codes)
    colours = list(map(colour_of, values))
    usual = {
        colour: id_
        for id_, colour in enumerate(DAVIS_COLOURS)
        if id_ <= MAX_OBJECTS or id_ in (VOID, *known_ids)
    }
    if values[0] == 0 and all(colour in usual for colour in colours):
        ids = np.array([usual[colour] for colour in colours], dtype=np.uint8)
        return Picture('ids', ids[np.searchsorted(values, codes)], sorted(ids.tolist()))
    if is_blended(codes, values):
        raise DataError(
            f'{name} has {len(values)} colours that blend into each other, as in a photograph, a '
            'JPEG or a heat map. Save it as a PNG of flat colours, or as a grey image.'
        )
    if values[0] == 0:
        return Picture('marks', codes, values)
    ends = list(map(_on_colour_map, colours))
    if None in ends:
        raise DataError(
            f'{name} is in colour and has no black background, so it is unclear what the object '
            'is. Save it as a grey or palette PNG in which the background is 0.'
        )
    return _marks(np.array(ends, dtype=np.uint8)[np.searchsorted(values, codes)])


def _on_colour_map(colour: Sequence[int]) -> int | None:
    """0 or 1 if it is the colour that a usual colour map gives to that value."""
    from matplotlib import colormaps  # slow to import, and seldom needed

    for name in COLOUR_MAPS:
        for value, end in enumerate(colormaps[name]([0.0, 1.0], bytes=True)):
            if np.abs(np.subtract(end[:3], colour, dtype=int)).max() <= 1:
                return value
    return None


def inverted(name: object) -> str:
    return (
        f'{name} is dark inside and bright all round, so it may be inverted. Save the object as '
        'white on black or, if it does surround the picture, as its id on 0.'
    )
