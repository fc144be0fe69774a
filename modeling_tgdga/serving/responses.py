"""JSON responses."""

import json
from collections.abc import Mapping

from starlette.responses import Response


def build_json_response(content: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """Return `content` as JSON, which is ASCII because a client's JSON can hold unpaired surrogates."""
    return Response(json.dumps(content), status, {"Cache-Control": "no-store", **(headers or {})}, "application/json")


def build_error_response(
    status: int, message: str, parameter: str | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    """Return a `schemas.Error`, whose `error` key `InferenceClient` shows in its exception."""
    return build_json_response({"error": message, **({"parameter": parameter} if parameter else {})}, status, headers)
