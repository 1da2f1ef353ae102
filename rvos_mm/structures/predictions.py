"""What a detector predicts. A track is one query, followed through a clip."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from torch import Tensor

MASK_STRIDE = 4


class Tracks(NamedTuple):
    """Every query's score and mask, as ``forward_clip`` returns them.

    Attributes:
        score_logits: (E, K, Q, classes). MTTR's class 0 of 2 is "referred and visible".
            ReferFormer has a sigmoid for each class, and usually one class.
        mask_logits: (E, K, Q, h, w) at stride 4.
    """

    score_logits: Tensor
    mask_logits: Tensor


@dataclass(frozen=True)
class Candidates:
    """Each decoder layer's tracks. Their masks are drawn later, and only where they are needed.

    Attributes:
        score_logits: (L, E, K, Q, classes). The last layer is the prediction.
        kernels: (L, E, K, Q, D), each of which draws one mask.
        mask_features: (E, K, C, h, w), to which the kernels of all layers apply.
        queries: (L, E, K, Q, C), where a kernel is a whole network and too long to compare.
        boxes: (L, E, K, Q, 4) centre and size, as fractions of the unpadded frame.
        image_sizes: (E, 2) width and height of that frame. It comes with the boxes.
    """

    score_logits: Tensor
    kernels: Tensor
    mask_features: Tensor
    queries: Tensor | None = None
    boxes: Tensor | None = None
    image_sizes: Tensor | None = None

    @property
    def descriptors(self) -> Tensor:
        """(L, E, K, Q, ·), what a diversity loss keeps apart."""
        return self.kernels if self.queries is None else self.queries

    def last_layer(self) -> Self:
        return self._changed(_OF_QUERIES, lambda values: values[-1:])

    def of_expression(self, index: int) -> Self:
        """One expression's candidates, with E = 1."""
        row = slice(index, index + 1)
        picked = self._changed(_OF_QUERIES, lambda values: values[:, row])
        return picked._changed(_OF_EXPRESSIONS, lambda values: values[row])

    def of_queries(self, queries: Tensor) -> Self:
        """Only the ``queries`` (L, n) of each layer, the same for every expression and frame."""
        index = queries[:, None, None, :, None]
        return self._changed(_OF_QUERIES, lambda values: values.take_along_dim(index, dim=3))

    def in_float32(self) -> Self:
        return self._changed(_OF_QUERIES + _OF_EXPRESSIONS, Tensor.float)

    def _changed(self, names: tuple[str, ...], change: Callable[[Tensor], Tensor]) -> Self:
        given = {name: getattr(self, name) for name in names}
        return replace(self, **{name: change(x) for name, x in given.items() if x is not None})


_OF_QUERIES = ('score_logits', 'kernels', 'queries', 'boxes')
_OF_EXPRESSIONS = ('mask_features', 'image_sizes')
