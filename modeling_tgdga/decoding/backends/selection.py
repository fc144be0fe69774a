"""The back end of each type of device."""

from collections.abc import Callable

import torch

from .base import Backend
from .cpu.backend import CpuBackend
from .portable import PortableBackend

_BACKEND_CLASSES: dict[str, Callable[[torch.device], Backend]] = {"cpu": CpuBackend}


def select_backend(device: torch.device) -> Backend:
    """Create the back end for `device`, or the portable one if its type has none."""
    return _BACKEND_CLASSES.get(device.type, PortableBackend)(device)
