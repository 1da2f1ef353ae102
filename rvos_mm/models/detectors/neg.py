"""NEG: the Neural Expression Generation of "Referring Expression Matters: Multi-Referring Feature
Aggregation for Referring Video Object Segmentation".
"""

from rvos_mm.registry import MODELS

from .referformer import ReferFormer


@MODELS.register_module()
class NEG(ReferFormer):
    """ReferFormer that reads several expressions of one object as one.

    The paper makes three changes. A config names each, so that the ablations are overrides:

    - ``expression_fusion`` is a :class:`TokenFusion`, which concatenates the expressions and
      passes them through a residual MLP (Eqs. 3 to 5).
    - ``transformer.num_points`` is 16 instead of 4.
    - The ``criterion`` gives the boxes no weight, in the losses and in the matching.
    """
