"""Hungarian matching of whole tracks (Eqs. 10 to 12 of the FTEA paper).

DETR matches queries to the objects of one image. MTTR, and after it FTEA and ReferFormer, match
once for a whole clip, so that a query learns to follow one object from frame to frame.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from rvos_mm.errors import DataError
from rvos_mm.registry import TASK_UTILS, build_part
from rvos_mm.structures import Candidates, TrackTargets


@TASK_UTILS.register_module()
class TrackAssigner:
    """Gives each object its own query, the same on every frame, at the lowest summed cost.

    Args:
        match_costs: Each is called with one expression's candidates, their mask logits
            (L, 1, K, Q, h, w) and its targets, and returns (L, 1, Q, N).
    """

    def __init__(self, match_costs: Sequence[dict[str, Any]]) -> None:
        self.match_costs = [build_part(TASK_UTILS, cost) for cost in match_costs]

    def costs(self, candidates: Candidates, mask_logits: Tensor, targets: TrackTargets) -> Tensor:
        """(L, Q, N) the cost of pairing each of one expression's queries with each object."""
        num_layers, _, _, num_queries, _ = candidates.score_logits.shape
        if (num_objects := len(targets.masks)) > num_queries:
            raise DataError(
                f'A clip has {num_objects} objects, but the model has only {num_queries} queries. '
                'Raise model.transformer.num_queries.'
            )
        if num_objects == 0:
            return mask_logits.new_zeros(num_layers, num_queries, 0)
        terms = [cost(candidates, mask_logits, targets) for cost in self.match_costs]
        return torch.stack(terms).sum(dim=0)[:, 0]

    def assign(self, costs: Sequence[Tensor]) -> list[Tensor]:
        """From each expression's :meth:`costs`, the query (L, N) of each of its objects."""
        counts = [each.shape[-1] for each in costs]
        # One transfer each way for the whole batch. After a float16 overflow any match will do,
        # because the loss scaler skips the step.
        on_host = torch.cat(list(costs), dim=-1).nan_to_num(0.0, 0.0, 0.0).cpu()
        queries = [
            np.stack([linear_sum_assignment(layer.T)[1] for layer in expression.numpy()])
            for expression in on_host.split(counts, dim=-1)
        ]
        return list(torch.from_numpy(np.hstack(queries)).to(costs[0].device).split(counts, dim=-1))
