"""Check the `Host`, the `Origin` and the API key of a request, before its body is read."""

import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from .responses import build_error_response
from .settings import ServerSettings


def is_public_route(method: str, path: str) -> bool:
    """Return whether a route needs no API key. These return nothing that depends on a request."""
    return method == "GET" and path in ("/", "/health", "/openapi.json")


class AccessMiddleware:
    """Refuses requests that a foreign web page caused, through DNS rebinding or a form, and those without the key."""

    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
        self._app = app
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        error_response = self._check_request(Request(scope)) if scope["type"] == "http" else None
        await (error_response or self._app)(scope, receive, send)

    def _check_request(self, request: Request) -> Response | None:
        host = request.headers.get("host", "").lower()
        if not self._is_allowed_host(_parse_host_name(f"//{host}")):
            return build_error_response(403, f"The Host {host!r:.100} is not allowed; see --allowed-host.")
        origin = request.headers.get("origin", f"http://{host}").lower()
        is_same_origin = origin in (f"http://{host}", f"https://{host}")
        if not (is_same_origin or _parse_host_name(origin) in self._settings.allowed_hosts):
            return build_error_response(403, f"The Origin {origin!r:.100} is not this server; see --allowed-host.")
        api_key = self._settings.api_key
        if api_key is None or is_public_route(request.method, request.scope["path"]):
            return None
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and hmac.compare_digest(token.strip().encode("latin-1"), api_key.encode()):
            return None
        message = "The API key is missing or wrong; send it as `Authorization: Bearer KEY`."
        return build_error_response(401, message, headers={"WWW-Authenticate": "Bearer"})

    def _is_allowed_host(self, name: str) -> bool:
        try:  # DNS rebinding needs a name, and a server with a key may have any address
            is_loopback = ipaddress.ip_address(name).is_loopback
        except ValueError:
            return name == "localhost" or name in self._settings.allowed_hosts
        return is_loopback or name in self._settings.allowed_hosts or self._settings.api_key is not None


def _parse_host_name(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return "" if "@" in parts.netloc or parts.path else parts.hostname or ""
