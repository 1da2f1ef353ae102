"""Steps that improve predicted masks, named in ``model.test_cfg.postprocess``."""

from .sam2_refiner import SAM2Refiner

__all__ = ['SAM2Refiner']
