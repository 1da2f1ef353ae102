"""Image backbones on video."""

from typing import Any

from mmengine.model import BaseModule, initialize
from torch import Tensor

from rvos_mm.checkpoints import load_pretrained_image_model, pretrained_source
from rvos_mm.models.init_cfg import split_init_cfg
from rvos_mm.registry import MODELS, build_part


@MODELS.register_module()
class PerFrameBackbone(BaseModule):
    """Runs an image backbone, such as mmdet's ResNet or Swin, on each frame alone.

    Args:
        pretrained: ImageNet weights to start training from, as a file, a URL or
            ``hf://OWNER/REPO/FILE``. A file in the image model's ``init_cfg`` comes first.
        init_cfg: Applies after that. A file in it must have the keys of this module.
    """

    def __init__(
        self,
        image_model: dict[str, Any],
        pretrained: str | None = None,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.image_model = build_part(MODELS, image_model)
        # mmdet's Swin forgets its own `pretrained`.
        self.pretrained = image_model.get('pretrained') or pretrained

    def init_weights(self) -> None:
        drawn, loaded = split_init_cfg(self.init_cfg)
        source = pretrained_source(self.image_model.init_cfg) or self.pretrained
        if source and not loaded:
            load_pretrained_image_model(self.image_model, source)
        elif not loaded:
            self.image_model.init_weights()
        initialize(self, drawn + loaded)

    def forward(self, clips: Tensor) -> tuple[Tensor, ...]:
        """Encode ``clips`` (B, 3, T, H, W) into maps (B, C, T, h, w), finest first."""
        maps = self.image_model(clips.transpose(1, 2).flatten(0, 1))
        return tuple(each.unflatten(0, (len(clips), -1)).transpose(1, 2) for each in maps)
