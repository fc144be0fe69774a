"""Bound the timeouts of requests to the Hugging Face Hub."""

from collections.abc import Iterator
from contextlib import contextmanager

from huggingface_hub import constants, get_session
from huggingface_hub.utils import httpx

# Upper bounds, in seconds, on the wait for the next bytes. A caching proxy may fetch a file before it responds.
_MAX_API_TIMEOUT = 30
_MAX_FILE_TIMEOUT = 180


@contextmanager
def limit_request_timeouts() -> Iterator[None]:
    """Bound the timeouts of the Hub client's requests.

    The client sends its API requests with no timeout, and has no argument that changes this. Its
    `etag_timeout` arguments are overridden by `HF_HUB_ETAG_TIMEOUT`, where a very large value overflows.
    """
    api_timeout = min(constants.HF_HUB_ETAG_TIMEOUT, _MAX_API_TIMEOUT)

    def limit_timeouts(request: httpx.Request) -> None:
        request.extensions["timeout"] = {
            phase: api_timeout if timeout is None else min(timeout, _MAX_FILE_TIMEOUT)
            for phase, timeout in request.extensions["timeout"].items()
        }

    request_hooks = get_session().event_hooks["request"]
    request_hooks.append(limit_timeouts)
    try:
        yield
    finally:
        request_hooks.remove(limit_timeouts)
