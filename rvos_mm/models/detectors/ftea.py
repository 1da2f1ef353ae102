"""FTEA: Li et al., "Fully Transformer-Equipped Architecture for End-to-End Referring Video Object
Segmentation".
"""

from rvos_mm.registry import MODELS

from .mttr import MTTR


@MODELS.register_module()
class FTEA(MTTR):
    """MTTR with a transformer for a mask decoder, and candidates that are kept apart.

    The paper adds two parts. A config names both, so that the ablations are overrides:

    - ``mask_decoder`` is a :class:`StackedMaskDecoder` in place of the FPN. Its fine pixels attend
      to the coarse ones, gated by each candidate's rough mask (Eqs. 2 to 8).
    - ``criterion.loss_diversity`` is a :class:`DiversityLoss`, which pushes the candidates'
      kernels apart (Eq. 15).
    """
