"""Inspect and release the pages of memory-mapped weights. Only Linux provides the necessary page table."""

import ctypes
import mmap

import numpy as np
from torch import Tensor

# Linux has a 64-bit entry here for each virtual page. Its top three bits are: present, swapped, file-backed.
_PAGEMAP_PATH = "/proc/self/pagemap"
_PAGEMAP_ENTRY_SIZE = 8
_PAGEMAP_FLAG_SHIFT = 61
_IS_ANONYMOUS_PAGE = np.array([flags in (0b100, 0b010) for flags in range(8)])
_PRESENT_FILE_PAGE = 0b101


def is_unmodified_file_mapping(values: Tensor) -> bool:
    """Check whether a tensor is memory-mapped and has no copied-on-write page.

    Args:
        values: a contiguous tensor.

    Returns:
        False also if the operating system cannot tell.
    """
    flags = _read_page_flags(values)
    return flags is not None and not _IS_ANONYMOUS_PAGE[flags].any()


def release_file_pages(values: Tensor) -> None:
    """Remove a tensor from the resident set, if all its pages are unmodified pages of a file. A read maps them again.

    Args:
        values: a tensor that was just read, and that no other thread writes.
    """
    flags = _read_page_flags(values) if values.is_contiguous() else None
    if flags is not None and (flags == _PRESENT_FILE_PAGE).all():
        start = ctypes.c_void_p(values.data_ptr() // mmap.PAGESIZE * mmap.PAGESIZE)
        ctypes.CDLL(None).madvise(start, ctypes.c_size_t(len(flags) * mmap.PAGESIZE), mmap.MADV_DONTNEED)


def _read_page_flags(values: Tensor) -> np.ndarray | None:
    if not values.is_cpu or values.is_shared():
        return None
    first_page = values.data_ptr() // mmap.PAGESIZE
    page_count = (values.data_ptr() + values.nbytes - 1) // mmap.PAGESIZE - first_page + 1
    try:
        with open(_PAGEMAP_PATH, "rb", buffering=0) as pagemap:
            pagemap.seek(_PAGEMAP_ENTRY_SIZE * first_page)
            entries = np.frombuffer(pagemap.read(_PAGEMAP_ENTRY_SIZE * page_count), np.uint64)
    except OSError:
        return None
    return (entries >> _PAGEMAP_FLAG_SHIFT).view(np.int64) if len(entries) == page_count else None
