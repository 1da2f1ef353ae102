"""Each family, from its losses to its masks, can learn."""

import numpy as np
import pytest
import torch
from mmengine.dataset import pseudo_collate

from rvos_mm.registry import DATASETS, build_part
from tests.helpers import build_model, losses_of


@pytest.mark.parametrize('family', ['ftea', 'neg'])
def test_a_model_overfits_two_clips(family, tiny_config, tiny_pairs_config):
    config = tiny_config if family == 'ftea' else tiny_pairs_config(family)
    model = build_model(config, test_cfg=dict(all_queries=False))
    data = dict(tiny_config.train_dataloader.dataset, pipeline=[dict(type='PackClip')])
    train, test = (build_part(DATASETS, dict(data, test_mode=mode)) for mode in (False, True))
    clips = 1, 4  # of two videos, each with a sentence for every shape

    def mean_iou():
        with torch.no_grad():
            samples = model.test_step(pseudo_collate([test[index] for index in clips]))
        pairs = [
            (sample.predicted_masks(index)[0], sample.video.masks.frame(0).mask(each.object_ids))
            for sample in samples
            for index, each in enumerate(sample.expressions)
        ]
        return np.mean([(ours & true).sum() / (ours | true).sum() for ours, true in pairs])

    assert mean_iou() < 0.3
    batch = pseudo_collate([train[index] for index in clips])
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3, fused=True)
    for step in range(1, 401):
        optimizer.zero_grad()
        sum(losses_of(model, batch).values()).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        if step % 20 == 0 and mean_iou() > 0.75:
            break
    assert mean_iou() > 0.75  # painting every shape for each sentence gives at most 0.5
