from concurrent.futures import CancelledError
from threading import Event

import pytest

from modeling_tgdga import generate
from modeling_tgdga.decoding.backends.cpu.backend import CpuBackend


def test_run_beam_search_stops_after_cancellation(model, inputs, monkeypatch):
    cancellation = Event()
    lengths = []

    def cancel_at_third_step(input_ids, scores):
        lengths.append(input_ids.shape[1])
        if len(lengths) == 3:
            cancellation.set()
        return scores

    monkeypatch.setattr(CpuBackend, "run_jobs", lambda _, function, jobs: [function(job, cancellation) for job in jobs])
    with pytest.raises(CancelledError):
        generate(model, **inputs, min_length=10, logits_processor=[cancel_at_third_step])
    assert lengths == [1, 2, 3]
