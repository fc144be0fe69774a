"""A server on a loopback port, in a thread of the test process."""

import socket
import time
from contextlib import contextmanager
from threading import Event, Semaphore, Thread

import httpx2
from prometheus_client.parser import text_string_to_metric_families

from modeling_tgdga.serving.app import create_server
from modeling_tgdga.serving.settings import ServerSettings

TIMEOUT = 120


@contextmanager
def run_server(summarizers, **settings):
    """Yield a client for a new server. Its `url` attribute is the server's URL."""
    is_ready = Event()
    server = create_server(summarizers, ServerSettings(**settings), is_ready.set)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            wait_until(lambda: is_ready.is_set() or not thread.is_alive())
            assert thread.is_alive()
            with httpx2.Client(base_url=url, timeout=TIMEOUT, trust_env=False) as client:
                client.url = url
                yield client
        finally:
            server.should_exit = True
            thread.join(TIMEOUT)


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def get_metric(client, name, **labels):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


def open_request(client, path, body, content_length=None):
    """Send a POST request, and return its connection without reading the response."""
    connection = socket.create_connection((client.base_url.host, client.base_url.port), TIMEOUT)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {content_length or len(body)}\r\n\r\n"
    connection.sendall(head.encode() + body)
    return connection


class BatchGate:
    """Blocks each batch of `summarizer` until the test releases it. `row_counts` has one entry per started batch."""

    def __init__(self, summarizer):
        self.row_counts = []
        self._semaphore = Semaphore(0)
        self._engine = summarizer.engine
        self._generate_beams = summarizer.engine.generate_beams

    def __enter__(self):
        self._engine.generate_beams = self._generate_after_release
        return self

    def __exit__(self, *exception_info):
        self._engine.generate_beams = self._generate_beams
        self.release_batches()

    def release_batches(self, batch_count=1000):
        self._semaphore.release(batch_count)

    def wait_for_batches(self, batch_count):
        wait_until(lambda: len(self.row_counts) >= batch_count)

    def _generate_after_release(self, **arguments):
        self.row_counts.append(len(arguments["input_ids"]))
        assert self._semaphore.acquire(timeout=TIMEOUT)
        return self._generate_beams(**arguments)
