"""The floating-point precision of the networks.

It is part of cache keys, which the web server computes, so this module does not import torch.
"""

import ctypes
import os
import runpy
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from llvmlite.binding import get_host_cpu_features

from composite_core.errors import InputError

PRECISION_VARIABLE = "COMPOSITES_PRECISION"
PRECISIONS = ("bfloat16", "float32")
_COMPUTE_CAPABILITY_MAJOR = 75
"""CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR in the CUDA driver API."""
_FIRST_BFLOAT16_CAPABILITY = 8


def get_precision() -> str:
    """Return COMPOSITES_PRECISION, or else bfloat16 if the hardware has it, or else float32.

    Emulated bfloat16 is slower than float32.
    """
    precision = os.environ.get(PRECISION_VARIABLE) or ("bfloat16" if _has_bfloat16() else "float32")
    if precision not in PRECISIONS:
        raise InputError(
            f'{PRECISION_VARIABLE} cannot be "{precision}". Choose {" or ".join(PRECISIONS)}.'
        )
    return precision


@cache
def _has_bfloat16() -> bool:
    capability = _query_compute_capability()
    if capability is not None and _is_cuda_build():
        return capability >= _FIRST_BFLOAT16_CAPABILITY
    return bool(get_host_cpu_features().get("avx512bf16", False))


def _query_compute_capability() -> int | None:
    """Return the major compute capability of the first visible CUDA device, if there is one."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None
    device, major = ctypes.c_int(), ctypes.c_int()
    status = (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(device), 0)
        or driver.cuDeviceGetAttribute(ctypes.byref(major), _COMPUTE_CAPABILITY_MAJOR, device)
    )
    return major.value if status == 0 else None


def _is_cuda_build() -> bool:
    """Return True if `torch.version.cuda` is set."""
    torch_spec = find_spec("torch")
    assert torch_spec and torch_spec.origin
    return bool(runpy.run_path(str(Path(torch_spec.origin).with_name("version.py")))["cuda"])
