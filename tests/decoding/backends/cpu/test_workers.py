import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from modeling_tgdga.decoding.backends.cpu.workers import run_in_workers

TIMEOUT_SECONDS = 30


def test_run_in_workers_limits_only_worker_threads(set_thread_count):
    def get_thread_counts(job, cancellation):
        with ThreadPoolExecutor(1) as executor:
            new_thread_count = executor.submit(torch.get_num_threads).result()
        library_counts = re.findall(r"(?:omp|mkl)_get_max_threads\(\) : (\d+)", torch.__config__.parallel_info())
        return job, {torch.get_num_threads(), *map(int, library_counts)}, new_thread_count

    set_thread_count(4)
    assert run_in_workers(get_thread_counts, range(3)) == [(job, {2}, 4) for job in range(3)]
    assert torch.get_num_threads() == 4


@pytest.mark.parametrize("error_class", [KeyboardInterrupt, ZeroDivisionError])
def test_run_in_workers_cancels_jobs_after_error(set_thread_count, error_class):
    both_started = threading.Barrier(2, timeout=TIMEOUT_SECONDS)
    main_thread_id = threading.get_ident()
    cancellation_results = []

    def run_job(index, cancellation):
        both_started.wait()
        if index == 1:
            cancellation_results.append(cancellation.wait(TIMEOUT_SECONDS))
        elif error_class is KeyboardInterrupt:
            cancellation.wait(0.2)  # lets the main thread finish starting the second worker
            signal.pthread_kill(main_thread_id, signal.SIGINT)
        else:
            raise error_class

    set_thread_count(2)
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores SIGINT
    try:
        with pytest.raises(error_class):
            run_in_workers(run_job, range(2))
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    assert cancellation_results == [True]
