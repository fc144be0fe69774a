"""The request and response bodies."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..errors import InputError
from ..readers.formats.registry import INPUT_FORMAT_NAMES

Model = TypeVar("Model", bound=BaseModel)

MAX_INPUT_COUNT = 256
_MAX_REPORTED_ERROR_COUNT = 5
_TokenCount = Annotated[int, Field(ge=0, le=1000)]
_TokenLimit = Annotated[int, Field(ge=2, le=1000)]


class _RequestModel(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class GenerationOptions(_RequestModel):
    """The options of `generate()` that a client may set. The bounds limit the cost of a request."""

    max_new_tokens: _TokenLimit | None = None
    min_new_tokens: _TokenCount | None = None
    max_length: _TokenLimit | None = None
    min_length: _TokenCount | None = None
    num_beams: Annotated[int, Field(ge=1, le=8)] | None = None
    early_stopping: bool | None = None
    length_penalty: Annotated[float, Field(ge=-5, le=5)] | None = None
    repetition_penalty: Annotated[float, Field(ge=0.1, le=100)] | None = None
    no_repeat_ngram_size: Annotated[int, Field(ge=0, le=100)] | None = None
    do_sample: bool | None = None
    temperature: Annotated[float, Field(ge=0.01, le=100)] | None = None
    top_k: Annotated[int, Field(ge=0, le=1000)] | None = None
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None


class Parameters(GenerationOptions):
    """The options of a request."""

    query: str | None = None
    """A question about a conversation, or the focus of a cluster's summary."""
    max_words: Annotated[int, Field(ge=1, le=100_000)] | None = None
    """The word limit of `summary_text`."""
    cluster: bool | None = None
    """Whether a text or a file is documents rather than a conversation. By default it is detected."""
    triples: list[list[str]] | None = None
    """Knowledge for a cluster, as `[subject, relation, object]`."""
    include_private: bool = False
    """Whether to read the direct messages and private channels of an export."""
    input_format: Literal[INPUT_FORMAT_NAMES] | None = None  # type: ignore[valid-type]
    """The format of a conversation. By default it is detected."""
    text_column: str | None = None
    """The column or key that has the text of a message."""
    speaker_column: str | None = None
    """The column or key that has the speaker of a message."""
    chat: str | None = None
    """The name of one chat in an export that has several."""
    speakers: dict[str, str] | None = None
    """Maps speaker labels to the names that replace them."""
    since: str | None = None
    """The earliest date or time of the turns to read."""
    until: str | None = None
    """The latest date or time of the turns to read."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """The order of day, month and year in the dates of the input."""
    generate_parameters: GenerationOptions | None = None
    """The options of `generate()`, as `InferenceClient` sends them."""
    clean_up_tokenization_spaces: bool | None = None
    """As in `tokenizer.decode`."""
    truncation: bool | Literal["do_not_truncate", "longest_first", "only_first", "only_second"] | None = None
    """Ignored: a long input is summarized in sections."""

    def get_generation_options(self) -> dict[str, Any]:
        """Return the options of the pipeline's `forward` stage that are set."""
        names = {*GenerationOptions.model_fields, "clean_up_tokenization_spaces"}
        nested_options = (self.generate_parameters or GenerationOptions()).model_dump(exclude_none=True)
        return self.model_dump(include=names, exclude_none=True) | nested_options


class JsonRequest(_RequestModel):
    """A request in the Hugging Face inference protocol."""

    inputs: Annotated[
        Any,
        Field(json_schema_extra={"type": ["string", "object", "array"]}, examples=["Ana: Lunch?\nBen: Yes, at one."]),
    ]
    """A text, a list of turns, `{"messages": [...]}` or `{"documents": [...]}`, or a list of such inputs."""
    parameters: Parameters | None = None
    options: dict[str, Any] | None = None
    """Ignored: the hosted API's `wait_for_model` and `use_cache`."""


class FormRequest(Parameters):
    """An upload. The value of a parameter that is a list or an object is JSON."""

    files: list[Annotated[bytes, Field(json_schema_extra={"contentMediaType": "application/octet-stream"})]]
    """The files of one conversation or one cluster."""


class Summary(BaseModel):
    """A summary, and what the reader left out or assumed."""

    summary_text: str
    warnings: list[str] = []


class Result(Summary):
    """The pipeline's result. Its other keys, such as `decisions` and `action_items`, depend on the model."""

    model_config = ConfigDict(extra="allow")

    truncated: bool
    sentences: list[dict[str, Any]] = []


class Error(BaseModel):
    """The cause of a refusal, and the parameter that resolves it, if any."""

    error: str
    parameter: str | None = None


def validate_request(model: type[Model], fields: Mapping[str, Any], strict: bool) -> Model:
    """Validate the fields of a request.

    Args:
        model: The schema.
        fields: The decoded body.
        strict: Whether to reject a value of another type. A form has only strings.

    Returns:
        The validated request.

    Raises:
        InputError: If a field is missing, unknown or invalid.
    """
    try:
        return model.model_validate(fields, strict=strict)
    except ValidationError as error:
        errors = error.errors(include_url=False, include_input=False)[:_MAX_REPORTED_ERROR_COUNT]
        causes = (f"`{'.'.join(map(str, details['loc'])):.80}`: {details['msg']}." for details in errors)
        raise InputError(" ".join(causes)) from None
