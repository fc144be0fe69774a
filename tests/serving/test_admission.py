import json

import pytest

from support.live_server import BatchGate, get_metric, open_request, run_server, wait_until
from support.tiny_models import DIALOGUES

pytestmark = pytest.mark.xdist_group("admission")

BODY = {"inputs": DIALOGUES[0]}


@pytest.fixture(scope="module")
def limited_client(scripted_summarizers):
    with run_server(scripted_summarizers, max_body_bytes=10_000, max_requests=1, body_timeout=0.5) as client:
        yield client


def wait_until_idle(client):
    wait_until(lambda: get_metric(client, "tgdga_active_requests") == 0)


def test_oversized_body_gets_413(limited_client):
    response = limited_client.post("/", content=iter([b" " * 6000] * 2))  # chunked, so its size is not declared
    assert (response.status_code, "10,000 bytes" in response.json()["error"]) == (413, True)
    with open_request(limited_client, "/", b"", content_length=10**12) as connection:
        assert b" 413 " in connection.recv(20)


def test_stalled_body_gets_408(limited_client):
    with open_request(limited_client, "/", b"{", content_length=2) as connection:
        assert b" 408 " in connection.recv(20)


def test_full_queue_gets_429_until_request_ends(limited_client, scripted_summarizers, executor):
    with BatchGate(scripted_summarizers[0]) as gate:
        accepted = executor.submit(limited_client.post, "/", json=BODY)
        gate.wait_for_batches(1)
        response = limited_client.post("/", json=BODY)
        assert (response.status_code, response.headers["Retry-After"]) == (429, "5")
        assert limited_client.get("/health").status_code == 200
    assert accepted.result().status_code == 200
    wait_until_idle(limited_client)
    assert limited_client.post("/", json=BODY).status_code == 200


@pytest.mark.parametrize("path", ["/", "/report"])
def test_disconnect_discards_remaining_sections(limited_client, scripted_summarizers, path):
    wait_until_idle(limited_client)
    with BatchGate(scripted_summarizers[0]) as gate:
        with open_request(limited_client, path, json.dumps({"inputs": "\n".join(DIALOGUES * 15)}).encode()):
            gate.wait_for_batches(1)
        wait_until_idle(limited_client)
        gate.release_batches()
        assert limited_client.post("/", json=BODY).status_code == 200
        assert limited_client.post("/", json=BODY).status_code == 200
    assert gate.row_counts == [8, 1, 1]
    assert get_metric(limited_client, "tgdga_requests_total", route=path, status="499") == 1
