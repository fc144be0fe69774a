"""Limit the number and the size of requests, and cancel one whose client disconnects."""

import asyncio

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .metrics import Metrics
from .responses import build_error_response
from .settings import ServerSettings


class AdmissionMiddleware:
    """Reads the body of each POST request into memory, and then runs the application while the client is connected."""

    def __init__(self, app: ASGIApp, settings: ServerSettings, metrics: Metrics) -> None:
        self._app = app
        self._settings = settings
        self._request_count = 0
        metrics.active_requests.set_function(lambda: self._request_count)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST":
            await self._app(scope, receive, send)
            return
        if self._request_count >= self._settings.max_requests:
            message = f"The queue is full, with {self._request_count} requests; retry later."
            await build_error_response(429, message, headers={"Retry-After": "5"})(scope, receive, send)
            return
        self._request_count += 1
        try:
            body = await self._read_body(Request(scope, receive))
        except HTTPException as error:
            await build_error_response(error.status_code, error.detail, headers=error.headers)(scope, receive, send)
        except ClientDisconnect:
            pass
        else:
            await self._run_until_disconnect(scope, body, receive, send)
        finally:
            self._request_count -= 1

    async def _read_body(self, request: Request) -> bytes:
        if request.headers.get("content-encoding", "identity").lower() != "identity":
            raise HTTPException(415, "Content-Encoding is not supported; upload a .gz or .zip file instead.")
        self._check_size(int(request.headers.get("content-length", 0)))
        body = bytearray()
        chunks = request.stream()
        try:
            while chunk := await asyncio.wait_for(anext(chunks, b""), self._settings.body_timeout):
                self._check_size(len(body) + len(chunk))
                body += chunk
        except TimeoutError:
            message = f"No part of the body arrived for {self._settings.body_timeout} seconds."
            raise HTTPException(408, message, {"Connection": "close"}) from None
        return bytes(body)

    def _check_size(self, byte_count: int) -> None:
        if byte_count > self._settings.max_body_bytes:
            limit = self._settings.max_body_bytes
            raise HTTPException(413, f"The body exceeds the limit of {limit:,} bytes; see --max-body-mb.")

    async def _run_until_disconnect(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        messages: asyncio.Queue[Message] = asyncio.Queue()
        messages.put_nowait({"type": "http.request", "body": body})
        application = asyncio.ensure_future(self._app(scope, messages.get, send))
        disconnect = asyncio.ensure_future(receive())  # the only message that can follow the body
        disconnect.add_done_callback(lambda _: application.cancel())
        try:
            await application
        except asyncio.CancelledError:
            if not disconnect.done():
                raise
        finally:
            disconnect.cancel()
