"""How the pixels of a label map stand for objects: by their values, or by their colours."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

Colour = tuple[int, int, int]

VOID = 255  # the label of pixels that were left unlabelled
MAX_OBJECTS = 20  # the official DAVIS tool's limit on predicted ids


def _davis_colour(id_: int) -> Colour:
    """PASCAL VOC's rule: an id's bits are dealt to red, green and blue, from their top bits."""
    red, green, blue = (
        sum((id_ >> 3 * turn + channel & 1) << 7 - turn for turn in range(3))
        for channel in range(3)
    )
    return red, green, blue


DAVIS_COLOURS = [_davis_colour(id_) for id_ in range(256)]


@dataclass(frozen=True)
class Legend:
    """What is known of a video's label maps before they are read.

    Attributes:
        ids: The objects that the video's expressions describe.
        colours: The colour of each id, where a dataset names its objects by colour.
    """

    ids: frozenset[int] = frozenset()
    colours: Mapping[int, Colour] = field(default_factory=dict)

    def paint(self, labels: np.ndarray) -> Image.Image:
        """A palette image of (H, W) ids up to 255, which reads back as the same label map."""
        palette = np.array(DAVIS_COLOURS, dtype=np.uint8)
        for id_, colour in self.colours.items():
            palette[(palette == colour).all(axis=1)] ^= 1  # no other id may look like this one
            palette[id_] = colour
        image = Image.fromarray(labels.astype(np.uint8))
        image.putpalette(palette.tobytes())
        return image


def colour_name(colour: Iterable[int]) -> str:
    return f'#{bytes(colour).hex()}'
