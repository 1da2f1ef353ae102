"""The files that a small model needs before it trains. Those that exist are kept."""

from pathlib import Path

import torch
from mmengine.config import Config
from mmengine.registry import init_default_scope

from rvos_mm.datasets.moving_shapes import write_moving_shapes
from rvos_mm.engine.work_dir import latest_checkpoint
from rvos_mm.files import check_absent, whole_or_absent
from rvos_mm.registry import SCOPE

from .backbone import pretrain_backbone
from .fusion import pretrain_fusion
from .labelled_clips import LabelledClips

FIRST_VIDEO = 'data/Release/clips320H/test00000.mp4'


def is_prepared(folder: Path) -> bool:
    return (folder / FIRST_VIDEO).is_file()


def prepare(config: Config, folder: Path) -> None:
    """Write the dataset and any pre-trained weights into ``folder``, and point ``config`` there."""
    root = folder / 'data'
    config.train_dataloader.dataset.data_root = config.test_dataloader.dataset.data_root = str(root)
    if not is_prepared(folder):
        check_absent(root)
        print(f'Generating videos in {root}')
        with whole_or_absent(root, replace=False) as partial:
            write_moving_shapes(partial, **config.moving_shapes)

    if config.get('pretraining'):
        config.model.init_cfg.checkpoint = str(weights := folder / 'pretrained' / 'weights.pth')
        if not (weights.exists() or latest_checkpoint(folder)):
            parts = _pretrain(config)
            with whole_or_absent(weights, replace=False) as partial:
                torch.save(parts, partial)


def _pretrain(config: Config) -> dict[str, torch.Tensor]:
    init_default_scope(SCOPE)
    model, steps = config.model, config.pretraining
    clips = LabelledClips(model, config.moving_shapes.size)
    backbone = pretrain_backbone(model.backbone, clips, steps.backbone_steps)
    fusion = pretrain_fusion(model, backbone, clips, steps.encoder_steps)
    return backbone.state_dict(prefix='backbone.') | fusion
