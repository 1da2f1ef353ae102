"""Reading weights safely, from our files and other people's, and loading them strictly."""

from rvos_mm.shipped import DEFAULT_WEIGHTS

from .changes import Change, config_changes, describe_changes
from .files import read_weights_file
from .generated_shapes import trained_on_shapes
from .init_cfg import pretrained_source, strict_pretrained
from .loading import load_checkpoint
from .own_format import FORMAT_VERSION, stamp_checkpoint
from .pretrained_backbones import load_pretrained_image_model, load_pretrained_swin
from .recognition import recognise

__all__ = [
    'DEFAULT_WEIGHTS',
    'FORMAT_VERSION',
    'Change',
    'config_changes',
    'describe_changes',
    'load_checkpoint',
    'load_pretrained_image_model',
    'load_pretrained_swin',
    'pretrained_source',
    'read_weights_file',
    'recognise',
    'stamp_checkpoint',
    'strict_pretrained',
    'trained_on_shapes',
]
