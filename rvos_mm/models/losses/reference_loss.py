"""The loss on the reference scores."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from rvos_mm.registry import MODELS


@MODELS.register_module()
class ReferenceLoss(nn.Module):
    """Cross-entropy, summed over the queries and averaged over expressions and frames.

    Args:
        background_weight: For queries not matched to the referred object. The one that is keeps
            weight 1 even where the object is hidden, so this is no class weight.
    """

    def __init__(self, loss_weight: float = 1.0, background_weight: float = 0.1) -> None:
        super().__init__()
        self.loss_weight = loss_weight
        self.background_weight = background_weight

    def forward(self, score_logits: Tensor, referred: Tensor, visible: Tensor) -> Tensor:
        """Compute the weighted loss.

        Args:
            score_logits: (E, K, Q, 2).
            referred: (E, Q) bool, True for a query matched to a referred object.
            visible: (E, K, Q) bool, True where the query's object is visible.
        """
        referred = referred[:, None]
        labels = (~(referred & visible)).long()
        losses = F.cross_entropy(score_logits.movedim(-1, 1), labels, reduction='none')
        weights = torch.where(referred, 1.0, self.background_weight)
        return self.loss_weight * (weights * losses).sum(dim=-1).mean()
