"""Decode a JSON or multipart request body, in memory."""

import json
from typing import Any, NamedTuple

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from ..errors import InputError
from ..readers.detection import is_batch
from ..readers.files import MemoryFile
from ..readers.json_parsing import decode_json
from .schemas import MAX_INPUT_COUNT, JsonRequest, Parameters, validate_request

_JSON_FORM_FIELDS = ("speakers", "triples", "generate_parameters")
_MAX_FILE_COUNT = 10_000


class Upload(NamedTuple):
    """The files of one input."""

    files: list[MemoryFile]


class RequestBody(NamedTuple):
    """A decoded request.

    Args:
        inputs: One `Upload`, or JSON values.
        parameters: The options of all inputs.
        is_batch: Whether the client sent a list of inputs.
    """

    inputs: list[Any]
    parameters: Parameters
    is_batch: bool = False


class _MemoryMultiPartParser(MultiPartParser):
    spool_max_size = 0  # a `SpooledTemporaryFile` with this size never moves to disk
    is_complete = False

    def on_end(self) -> None:
        self.is_complete = True


async def read_body(request: Request) -> RequestBody:
    """Decode `request` as a multipart form if it declares one, and otherwise as JSON.

    Raises:
        InputError: If the body is malformed or does not match the schema.
    """
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return await _read_form(request)
    return await run_in_threadpool(_decode_json_body, await request.body())


def _decode_json_body(data: bytes) -> RequestBody:
    usage = 'Send JSON such as {"inputs": "Ana: Hello"}, or files as multipart/form-data.'
    try:
        fields = decode_json(data.decode(json.detect_encoding(data)))
    except (InputError, UnicodeDecodeError) as error:
        raise InputError(f"The body is invalid: {str(error).rstrip('.')}. {usage}") from error
    if not (isinstance(fields, dict) and isinstance(fields.get("inputs"), str | dict | list)):
        raise InputError(f"The body has no `inputs` that is a text, an object or a list. {usage}")
    body = validate_request(JsonRequest, fields, strict=True)
    parameters = body.parameters or Parameters()
    if not is_batch(body.inputs):
        return RequestBody([body.inputs], parameters)
    if len(body.inputs) > MAX_INPUT_COUNT:
        raise InputError(f"`inputs` has {len(body.inputs):,} inputs, but the limit is {MAX_INPUT_COUNT}; split it.")
    return RequestBody(body.inputs, parameters, is_batch=True)


async def _read_form(request: Request) -> RequestBody:
    parser = _MemoryMultiPartParser(request.headers, request.stream(), max_files=_MAX_FILE_COUNT)
    try:
        form = await parser.parse()
    except MultiPartException as error:
        raise InputError(f"The multipart body is invalid: {error.message}") from error
    files = []
    fields: dict[str, Any] = {}
    try:
        for name, value in form.multi_items():
            if isinstance(value, UploadFile):
                files.append(MemoryFile(value.filename or name, await value.read()))
            elif name in fields:
                raise InputError(f"The form has the field {name!r:.80} twice.")
            elif value:  # an HTML form sends an empty string for a field that is not filled in
                fields[name] = _decode_form_field(name, value)
    finally:
        await form.close()
    if not parser.is_complete:
        raise InputError("The multipart body is invalid: it has no closing boundary.")
    if not files:
        raise InputError("The form has no file; send one with a file name, as `curl -F files=@chat.txt` does.")
    return RequestBody([Upload(files)], validate_request(Parameters, fields, strict=False))


def _decode_form_field(name: str, value: str) -> object:
    try:
        return decode_json(value) if name in _JSON_FORM_FIELDS else value
    except InputError as error:
        raise InputError(f"`{name}`: {error}", name) from error
