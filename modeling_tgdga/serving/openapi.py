"""The parts of the OpenAPI schema that FastAPI cannot derive, because the routes decode their own bodies."""

from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from .access import is_public_route
from .schemas import Error, FormRequest, JsonRequest

_REFERENCE_TEMPLATE = "#/components/schemas/{model}"
_REQUEST_MODELS: dict[str, type[BaseModel]] = {"application/json": JsonRequest, "multipart/form-data": FormRequest}
_ERROR_DESCRIPTIONS = {
    401: "The API key is missing or wrong.",
    403: "The `Host` or the `Origin` is not allowed.",
    408: "The body stopped arriving.",
    413: "The body is too large.",
    415: "The body has a `Content-Encoding`.",
    422: "The body, a parameter or the input is invalid.",
    429: "The queue is full.",
}
_ERROR_CONTENT = {"application/json": {"schema": {"$ref": _REFERENCE_TEMPLATE.format(model=Error.__name__)}}}

# The arguments of the decorator of each route that summarizes.
SUMMARIZATION_OPERATION: dict[str, Any] = {
    "responses": {
        status: {"description": description, "content": _ERROR_CONTENT}
        for status, description in _ERROR_DESCRIPTIONS.items()
    },
    "openapi_extra": {
        "requestBody": {
            "required": True,
            "content": {
                media_type: {"schema": {"$ref": _REFERENCE_TEMPLATE.format(model=model.__name__)}}
                for media_type, model in _REQUEST_MODELS.items()
            },
        }
    },
}


def complete_schema(app: FastAPI, requires_api_key: bool) -> None:
    """Add the schemas that `SUMMARIZATION_OPERATION` refers to, and the authentication, to the schema of `app`."""
    schema = app.openapi()  # the application caches this dictionary
    models: tuple[type[BaseModel], ...] = (Error, *_REQUEST_MODELS.values())
    _, definitions = models_json_schema([(model, "validation") for model in models], ref_template=_REFERENCE_TEMPLATE)
    schema["components"]["schemas"] |= definitions["$defs"]
    if requires_api_key:
        schema["components"]["securitySchemes"] = {"api_key": {"type": "http", "scheme": "bearer"}}
        for path, operations in schema["paths"].items():
            for method, operation in operations.items():
                operation["security"] = [] if is_public_route(method.upper(), path) else [{"api_key": []}]
