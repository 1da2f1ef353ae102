"""Hungarian matching of whole tracks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from rvos_mm.errors import DataError
from rvos_mm.registry import TASK_UTILS, build_part
from rvos_mm.structures import BoxedTracks, Tracks, TrackTargets


@TASK_UTILS.register_module()
class TrackAssigner:
    """Gives each object its own query, the same on every frame, at the lowest summed cost."""

    def __init__(self, match_costs: Sequence[dict[str, Any]]) -> None:
        self.match_costs = [build_part(TASK_UTILS, cost) for cost in match_costs]

    @torch.no_grad()
    def assign(self, tracks: Tracks | BoxedTracks, targets: TrackTargets) -> Tensor:
        """Return each object's query, (..., N), matching anew along the tracks' leading axes."""
        if len(targets.masks) == 0:
            return tracks.score_logits.new_zeros(
                (*tracks.score_logits.shape[:-3], 0), dtype=torch.long
            )
        costs = torch.stack([cost(tracks, targets) for cost in self.match_costs]).sum(dim=0)
        *leading, num_queries, num_objects = costs.shape
        if num_objects > num_queries:
            raise DataError(
                f'A clip has {num_objects} objects, but the model has only {num_queries} queries. '
                'Raise model.transformer.num_queries.'
            )
        # After a float16 overflow any match will do: the loss scaler skips the step.
        matrices = costs.nan_to_num(0.0, 0.0, 0.0).cpu().numpy()
        queries = np.empty((*leading, num_objects), dtype=np.int64)
        for index in np.ndindex(*leading):
            queries[index] = linear_sum_assignment(matrices[index].T)[1]
        return torch.from_numpy(queries).to(costs.device)
