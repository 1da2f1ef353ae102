"""mmcv-lite ships the CUDA source of deformable attention, but not the compiled op."""

import logging
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import mmcv
import torch
from filelock import FileLock
from mmengine.logging import print_log

from .mmcv_ops import EXTENSION, MissingOps

BINDING = Path(__file__).with_name('deformable_op_binding.cpp')


@cache
def has_cuda_op() -> bool:
    """Make mmcv's CUDA op callable if that can be done, and log which route is in use."""
    ops = sys.modules.get(EXTENSION)
    if not isinstance(ops, MissingOps):
        print_log("Deformable attention uses mmcv's prebuilt CUDA op.", 'current')
        return True
    print_log("Loading mmcv's deformable attention op. Its first build takes a minute.", 'current')
    try:
        built = build_cuda_op()
    except Exception as error:  # torch reports a missing or failing compiler with several types
        lines = str(error).splitlines() or [repr(error)]
        reason = next((line for line in lines if 'error' in line), lines[0])
        print_log(
            "Deformable attention uses mmcv's slower PyTorch function, because its CUDA op did "
            f'not build: {reason.strip()}',
            'current',
            logging.WARNING,
        )
        return False
    vars(ops).update(
        ms_deform_attn_forward=built.ms_deform_attn_forward,
        ms_deform_attn_backward=built.ms_deform_attn_backward,
    )
    print_log("Deformable attention uses mmcv's CUDA op, built from its source.", 'current')
    return True


def build_cuda_op() -> ModuleType:
    """Compile the op into torch's cache of extensions, unless it is there, and load it."""
    from torch.utils import cpp_extension

    if cpp_extension.CUDA_HOME is None:
        raise OSError('there is no CUDA compiler. Install nvcc, or set CUDA_HOME.')
    name = 'rvos_mm_deformable_op'
    folder = Path(cpp_extension._get_build_directory(name, verbose=False), torch.__version__)
    folder.mkdir(exist_ok=True)
    sources = Path(mmcv.__file__).parent / 'ops' / 'csrc'
    # Unlike torch's own lock file, this lock ends with its process, however that ends.
    with FileLock(folder / 'build.lock'):
        (folder / 'lock').unlink(missing_ok=True)
        return cpp_extension.load(
            name,
            [str(BINDING), str(sources / 'pytorch' / 'cuda' / 'ms_deform_attn_cuda.cu')],
            extra_include_paths=[str(sources / 'common'), str(sources / 'common' / 'cuda')],
            extra_cuda_cflags=[f'-Xcompiler=-idirafter{path}' for path in _in_pips_cuda('include')],
            extra_ldflags=_link_runtime(folder),
            build_directory=str(folder),
        )


def _in_pips_cuda(pattern: str) -> list[Path]:
    """A compiler-only toolkit lacks headers and libraries that come with pip's torch."""
    spec = find_spec('nvidia')
    roots = (spec and spec.submodule_search_locations) or []
    return [path for root in roots for path in sorted(Path(root).glob(f'*/{pattern}'))]


def _link_runtime(folder: Path) -> list[str]:
    """pip's CUDA runtime has only a numbered name, which ``-lcudart`` does not find."""
    for library in _in_pips_cuda('lib/libcudart.so.*')[:1]:
        (link := folder / 'libcudart.so').unlink(missing_ok=True)
        link.symlink_to(library)
    return [f'-L{folder}']
