"""The Prometheus metrics, and the middleware that records the outcome of each request."""

import time
from collections.abc import Collection

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .logs import collect_warnings, log_failure
from .responses import build_error_response

_DURATION_BUCKETS = (0.01, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)
_DISCONNECT_STATUS = 499  # as in nginx


class Metrics:
    """The metrics of one server. No label holds text that a client chose."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter("tgdga_requests", "Finished requests.", ["route", "status"], registry=registry)
        self.request_seconds = Histogram(
            "tgdga_request_seconds", "Duration of requests.", ["route"], registry=registry, buckets=_DURATION_BUCKETS
        )
        self.active_requests = Gauge("tgdga_active_requests", "Queued and running requests.", registry=registry)
        self._batch_rows = Histogram(
            "tgdga_batch_rows", "Rows per batch.", registry=registry, buckets=(1, 2, 4, 8, 16, 32, 64)
        )
        self._batch_seconds = Histogram(
            "tgdga_batch_seconds", "Duration of batches.", registry=registry, buckets=_DURATION_BUCKETS
        )

    def record_batch(self, row_count: int, seconds: float) -> None:
        """Count one generated batch."""
        self._batch_rows.observe(row_count)
        self._batch_seconds.observe(seconds)


class OutcomeMiddleware:
    """Counts each request, and handles an unexpected error, whose message uvicorn would log."""

    def __init__(self, app: ASGIApp, metrics: Metrics, paths: Collection[str]) -> None:
        self._app = app
        self._metrics = metrics
        self._paths = paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        status = None
        is_complete = False

        async def send_message(message: Message) -> None:
            nonlocal status, is_complete
            status = message.get("status", status)
            is_complete = message["type"] == "http.response.body" and not message.get("more_body")
            await send(message)

        start = time.monotonic()
        try:
            with collect_warnings():
                await self._app(scope, receive, send_message)
            status = status if is_complete else _DISCONNECT_STATUS
        except Exception as error:
            log_failure(error)
            if status is None:
                message = f"The server failed with {type(error).__name__}; its log has the stack."
                await build_error_response(500, message)(scope, receive, send)
            status = 500
        route = scope["path"] if scope["path"] in self._paths else "other"
        self._metrics.requests.labels(route, status).inc()
        self._metrics.request_seconds.labels(route).observe(time.monotonic() - start)
