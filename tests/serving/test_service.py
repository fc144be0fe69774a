import gc

import pytest

from modeling_tgdga.schema.conversation import Conversation
from modeling_tgdga.serving.scheduler import BatchScheduler
from support.live_server import BatchGate, wait_until
from support.tiny_models import DIALOGUES

pytestmark = pytest.mark.xdist_group("service")

MEETING = "\n".join(DIALOGUES * 20)


@pytest.fixture
def queued_keys(monkeypatch):
    """The key of each job that has reached a scheduler."""
    keys = []
    iterate_outputs = BatchScheduler.iterate_outputs

    def record_job(scheduler, key, *arguments):
        keys.append(key)
        return iterate_outputs(scheduler, key, *arguments)

    monkeypatch.setattr(BatchScheduler, "iterate_outputs", record_job)
    return keys


def test_concurrent_requests_are_batched_with_unchanged_results(client, summarizers, executor, queued_keys):
    chats = [*DIALOGUES, *(f"{chat}\nIda: Thanks, the train is ready." for chat in DIALOGUES)]
    option_sets = [{}] * 7 + [{"max_new_tokens": 3}]
    bodies = [{"inputs": chat, "parameters": options} for chat, options in zip(chats, option_sets, strict=True)]
    expected_results = [summarizers[0](body["inputs"], **body["parameters"])[0] for body in bodies]
    with BatchGate(summarizers[0]) as gate:
        futures = [executor.submit(client.post, "/summarize", json=bodies[0])]
        gate.wait_for_batches(1)
        futures += [executor.submit(client.post, "/summarize", json=body) for body in bodies[1:]]
        wait_until(lambda: len(queued_keys) == len(bodies))
        gate.release_batches()
        assert [future.result().json() for future in futures] == expected_results
    assert sorted(gate.row_counts) == [1, 1, 6]


def test_chat_finishes_during_long_meeting(client, summarizers, executor, queued_keys):
    with BatchGate(summarizers[0]) as gate:
        meeting = executor.submit(client.post, "/summarize", json={"inputs": MEETING})
        gate.wait_for_batches(1)
        chat = executor.submit(client.post, "/summarize", json={"inputs": DIALOGUES[0]})
        wait_until(lambda: len(queued_keys) == 2)
        gate.release_batches(2)
        assert (chat.result().status_code, meeting.done()) == (200, False)
    assert meeting.result().json() == summarizers[0](MEETING)[0]


def test_finished_requests_leave_no_input_in_memory(scripted_client):
    for path in ("/", "/summarize", "/report"):
        for parameters in ({}, {"query": "Who? " * 200}):
            scripted_client.post(path, json={"inputs": f"Quillon: {DIALOGUES[0]}", "parameters": parameters})

    def is_input_released():
        gc.collect()
        return not any(type(value) is Conversation and "Quillon" in str(value) for value in gc.get_objects())

    wait_until(is_input_released)
