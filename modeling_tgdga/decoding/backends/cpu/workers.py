"""Worker threads. Two workers with half of the cores each are faster than one that splits every small operation."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Event

import torch
from threadpoolctl import ThreadpoolController

from ..base import Job, Result


def get_worker_count() -> int:
    """Return 2 if the calling thread's torch thread count is even, else 1. More workers contend for the GIL."""
    return 2 if torch.get_num_threads() % 2 == 0 else 1


def run_in_workers(function: Callable[[Job, Event], Result], jobs: Sequence[Job]) -> list[Result]:
    """Run jobs in workers that divide the calling thread's torch thread count among them.

    The workers end with the call. Idle ones would not survive `fork`, and their OpenMP threads would count against
    the cores, which makes libgomp stop spin-waiting in the calling thread.

    Args:
        function: takes a job, and an event that is set after an interrupt or the failure of an earlier job.
        jobs: the first arguments of `function`.

    Returns:
        The results, in the order of `jobs`.
    """
    worker_count = get_worker_count()
    cancellation = Event()
    _find_openmp_libraries()  # scans the loaded libraries once, before the workers would both do so
    initializer_arguments = (torch.get_num_threads() // worker_count,)
    executor = ThreadPoolExecutor(worker_count, initializer=_set_local_thread_count, initargs=initializer_arguments)
    try:
        return list(executor.map(lambda job: function(job, cancellation), jobs))
    finally:
        cancellation.set()
        executor.shutdown(cancel_futures=True)


@cache
def _find_openmp_libraries() -> ThreadpoolController:
    """Find the OpenMP runtimes that torch may use. Each keeps a separate limit for every thread."""
    return ThreadpoolController().select(prefix=["libgomp", "libiomp", "libomp"])


@contextmanager
def use_thread_count(thread_count: int) -> Iterator[None]:
    """Set the calling thread's torch thread count for the duration of a block."""
    previous_count = torch.get_num_threads()
    previous_mkl_count = _set_local_thread_count(thread_count)
    try:
        yield
    finally:
        _find_openmp_libraries().limit(limits=previous_count)
        _set_local_mkl_thread_count(previous_mkl_count)


def _set_local_thread_count(thread_count: int) -> int:
    """Limit the calling thread only. `torch.set_num_threads` would also change the default of every new thread."""
    torch.get_num_threads()  # runs torch's lazy initialization of this thread, which would overwrite the limit
    _find_openmp_libraries().limit(limits=thread_count)
    return _set_local_mkl_thread_count(thread_count)


def _set_local_mkl_thread_count(thread_count: int) -> int:
    """Return the previous limit. MKL is linked statically into x86 builds of torch, so threadpoolctl cannot find it."""
    torch_library = ctypes.CDLL(torch._C.__file__)
    has_mkl = hasattr(torch_library, "MKL_Set_Num_Threads_Local")
    return torch_library.MKL_Set_Num_Threads_Local(thread_count) if has_mkl else 0
