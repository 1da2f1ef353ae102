"""Referring video object segmentation for OpenMMLab.

Shapes in docstrings use one vocabulary:

===== ==========================================================================
B     clips in a batch
T     frames of a clip
K     key frames: those of the T that are supervised or scored
N     annotated objects
E     expressions, each paired with its clip
S     text tokens
L     transformer decoder layers
Q     queries (the FTEA paper's candidate objects)
C, D  feature channels, and the channels of a dynamic kernel
H, W  pixels of the network's input; h, w are the cells of a feature map
===== ==========================================================================

A padding mask is True on padding.
"""

from . import compat  # noqa: F401  (it repairs the OpenMMLab packages as they are imported)

__version__ = '0.2.0.dev0'
