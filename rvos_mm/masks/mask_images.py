"""The image files of one video's masks, true or predicted, read as one object or as label maps."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from io import BytesIO
from os import getpid
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
from PIL import Image, ImageOps

from rvos_mm.errors import DataError
from rvos_mm.video.frames import check_size, open_image
from rvos_mm.video.image_files import is_animated

from .frame_masks import LabelMap, Size, distinct_values
from .legend import MAX_OBJECTS, VOID, Legend, colour_name
from .pictures import (
    Picture,
    border_of,
    colour_codes,
    colour_of,
    colour_planes,
    flat_values,
    inverted,
    is_blended,
    read_picture,
)

NEARLY_WHITE = 0.75


@dataclass(frozen=True)
class MaskImages:
    """One image for each key frame.

    A nearly black image may hold the id 1 or a probability of 1/255. The other images of the video
    decide such cases, above all the largest file, which shows the most.

    Attributes:
        paths: Of the files, or of members of the zip ``archive``.
    """

    paths: Sequence[str]
    legend: Legend = field(default_factory=Legend)
    archive: str | None = None

    def name_of(self, key: int) -> str:
        return f'{self.paths[key]} in {self.archive}' if self.archive else self.paths[key]

    def mask(self, key: int, size: Size | None = None) -> np.ndarray:
        """(H, W) bool: the one object that the image shows. Any other ``size`` is refused."""
        picture = self._picture(key, size)
        if self._is_shaded(picture):
            return self._threshold(key, picture)
        if picture.white and not self._is_one_object(picture):
            raise DataError(
                f'{self.name_of(key)} holds the grey levels {picture.values}, so it is unclear '
                'which are the object. Save the object as white on black.'
            )
        return picture.pixels != 0

    def labels(self, key: int, size: Size | None = None) -> LabelMap:
        """The objects that the image shows, under their ids. Any other ``size`` is refused."""
        if self.legend.colours and (by_colour := self._named_colours(key, size)):
            return by_colour
        picture = self._picture(key, size)
        if picture.values == [0] or self._holds_ids(picture):
            void = None if VOID in self.legend.ids else VOID
            return LabelMap(picture.pixels, picture.values, void)
        if problem := self._doubt_about(key, picture) or self._doubt_about_largest:
            raise DataError(
                f'{problem}. Save it as a palette or grey PNG in which each pixel holds its '
                "object's id; 255 means unlabelled."
            )
        mask = self._threshold(key, picture) if self._is_shaded(picture) else picture.pixels != 0
        (id_,) = self.legend.ids
        return LabelMap.of(mask.astype(np.min_scalar_type(id_)) * id_)

    def colours_shown(self) -> list[str]:
        """For messages: the colours of the largest file."""
        codes = colour_codes(colour_planes(self._load(self._largest_key))[0])
        return [colour_name(colour_of(code)) for code in distinct_values(codes)]

    def check_not_inverted(self, key: int, labels: LabelMap) -> None:
        """Refuse a white mask that is black inside. Only truth can be held to this."""
        pixels = labels.labels
        surrounds = border_of(pixels).all() and not pixels.all()
        if surrounds and not (self.legend.colours or self._holds_ids(self._picture(key))):
            raise DataError(inverted(self.name_of(key)))

    def _is_one_object(self, picture: Picture) -> bool:
        """Whether all flat greys other than black belong to the object."""
        darkest, *others = picture.values
        if darkest != 0:  # the object fills the frame, or these are probabilities
            return not others and (darkest in (1, picture.white) or self._largest.values[0] == 0)
        if len(others) <= 1 or others[0] > (picture.white or 0) / 2:
            return True
        # The ids of several objects have sharp edges, unlike faint probabilities.
        steepest = np.abs(np.diff(picture.pixels.astype(np.int32))).max()
        return (
            others[-1] <= MAX_OBJECTS
            and steepest > 1
            and not is_blended(picture.pixels, picture.values)
        )

    def _holds_ids(self, picture: Picture) -> bool:
        if self.legend.colours or picture.kind == 'marks' or self._is_shaded(picture):
            return False
        if not _is_white_on_black(picture) or picture.values[-1] in self.legend.ids:
            return True
        # White alone is void only in a video whose other masks suggest so.
        largest = self._largest
        has_ids = largest.kind in ('ids', 'levels') and not _is_white_on_black(largest)
        return has_ids and (len(self.legend.ids) != 1 or VOID in largest.values)

    def _doubt_about(self, key: int, picture: Picture) -> str | None:
        """A mask without ids can be used only if there is no doubt which object it shows."""
        without_ids = f'{self.name_of(key)} is a mask without object ids'
        if len(self.legend.ids) != 1:
            return f'{without_ids}, so it does not say which object it shows'
        if self._is_shaded(picture):
            return f'{without_ids}, and has grey areas' if _has_grey_area(picture) else None
        return f'{without_ids}, and shows several objects' if picture.values[2:] else None

    @cached_property
    def _doubt_about_largest(self) -> str | None:
        picture = self._picture(self._largest_key)
        return None if self._holds_ids(picture) else self._doubt_about(self._largest_key, picture)

    def _named_colours(self, key: int, size: Size | None) -> LabelMap | None:
        """Objects in the legend's colours; the rest is background. None for a plain grey mask."""
        image = self._load(key, size)
        named = self.legend.colours
        if Image.getmodebase(image.mode) == 'L' and all(len(set(c)) > 1 for c in named.values()):
            return None
        rgb, alpha = colour_planes(image)
        codes = colour_codes(rgb)
        if alpha is not None:
            codes[alpha <= alpha.max() / 2] = -1
        if is_blended(codes, values := distinct_values(codes)) and values[len(named) + 1 :]:
            raise DataError(
                f'{self.name_of(key)} has {len(values)} colours that blend into each other, so '
                'its objects cannot be told by colour. Export it as a PNG without antialiasing.'
            )
        labels = np.zeros(codes.shape, dtype=np.uint8)
        for id_, colour in named.items():
            labels[codes == colour_codes(colour)] = id_
        return LabelMap.of(labels)

    def _is_shaded(self, picture: Picture) -> bool:
        if picture.white is None or set(picture.values) <= {0, picture.white}:
            return False
        return picture.kind == 'shades' or self._largest.kind == 'shades'

    def _threshold(self, key: int, picture: Picture) -> np.ndarray:
        """Half way between black and white, which needs evidence that white is the object."""
        assert picture.white is not None
        if not (_reaches_white(picture) or self._any_reaches_white):
            raise DataError(
                f'{self.name_of(key)} holds shades of grey, as from probabilities, antialiasing or '
                'JPEG, but no mask of its video comes near white, so the threshold is unknown. '
                'Threshold the masks, and save them as PNG.'
            )
        return picture.pixels > picture.white / 2

    @cached_property
    def _any_reaches_white(self) -> bool:
        return any(_reaches_white(self._picture(key)) for key in range(len(self.paths)))

    @cached_property
    def _largest_key(self) -> int:
        if self.archive:
            return int(np.argmax([self._zip().getinfo(path).file_size for path in self.paths]))
        return int(np.argmax([Path(path).stat().st_size for path in self.paths]))

    @cached_property
    def _largest(self) -> Picture:
        """Without its pixels, which a dataset would keep for each of its videos."""
        return replace(self._picture(self._largest_key), pixels=np.empty((0, 0)))

    def _picture(self, key: int, size: Size | None = None) -> Picture:
        return read_picture(self._load(key, size), self.name_of(key), self.legend.ids)

    def _load(self, key: int, size: Size | None = None) -> Image.Image:
        name = self.name_of(key)
        with open_image(name, self._unzipped(key)) as image:
            if is_animated(image):
                raise DataError(f'{name} holds several frames. Save one mask in each file.')
            if image.mode.startswith('RGB') and ';16' in str(getattr(image, 'tile', '')):
                raise DataError(f'{name} is in 16-bit colour. Save it in grey, or with 8 bits.')
            ImageOps.exif_transpose(image, in_place=True)
        if size:
            check_size(name, image.size[::-1], 'its frame', size)
        return image

    def _unzipped(self, key: int) -> BytesIO | None:
        if not self.archive:
            return None
        try:
            return BytesIO(self._zip().read(self.paths[key]))
        except (BadZipFile, zlib.error, RuntimeError) as error:
            raise DataError(f'{self.name_of(key)} cannot be unpacked: {error}') from error

    def _zip(self) -> ZipFile:
        assert self.archive
        return _open_zip(self.archive, Path(self.archive).stat().st_mtime_ns, getpid())


@lru_cache(maxsize=1)
def _open_zip(path: str, modified: int, process: int) -> ZipFile:
    """Once per process: forked ones would share a position in the file."""
    return ZipFile(path, metadata_encoding='utf-8')


def _is_white_on_black(picture: Picture) -> bool:
    return set(picture.values) <= {0, VOID, picture.white}


def _reaches_white(picture: Picture) -> bool:
    return picture.white is not None and picture.values[-1] >= NEARLY_WHITE * picture.white


def _has_grey_area(picture: Picture) -> bool:
    white = picture.white or 255
    return any(0.2 < value / white < NEARLY_WHITE for value in flat_values(picture.pixels, 5))
