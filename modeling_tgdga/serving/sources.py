"""Parse the input of a request as a conversation or a cluster."""

from collections.abc import Collection, Mapping
from typing import Any, cast

from ..errors import InputError
from ..readers.cluster import parse_cluster
from ..readers.cluster_files import read_documents
from ..readers.conversation_files import read_conversation
from ..readers.detection import is_cluster, parse_input
from ..readers.files import MemoryFile
from ..readers.formats.transcript import ReadOptions
from ..readers.selection import TurnSelection
from ..schema.cluster import Cluster
from ..schema.conversation import Conversation, get_speakers
from .bodies import Upload
from .schemas import Parameters

_CONVERSATION_PARAMETER_NAMES = (*ReadOptions._fields, "speakers", "since", "until", "date_order")
_PLAIN_FORMAT_NAMES = ("speaker-lines", "unlabelled")
_MIN_PROSE_CHARACTERS_PER_LABEL = 300


def parse_request_input(value: Any, parameters: Parameters, served_types: Collection[type]) -> Conversation | Cluster:
    """Parse one input. A string is always content, never a path or a URL.

    Args:
        value: An `Upload` or a JSON value.
        parameters: The options of the request.
        served_types: The types that the server has a model for. If there is only one, no detection is needed.

    Returns:
        The conversation, without the request's query, or the cluster.

    Raises:
        InputError: If `value` is invalid, or `parameters` contradict its type.
    """
    as_cluster = _resolve_input_type(value, parameters)
    if as_cluster is None and not isinstance(value, Upload | str):
        as_cluster = False
    elif as_cluster is None and len(served_types) == 1:
        as_cluster = Cluster in served_types
    elif as_cluster is None and isinstance(value, Upload) and len(value.files) > 1:
        as_cluster = any(map(_is_prose_file, value.files))

    if not as_cluster:
        try:
            conversation = _parse_conversation(value, parameters)
        except InputError as error:
            if "input_column" in str(error):
                hint = "The server has no input_column: send the rows of a data set as a JSON list in `inputs`."
                raise InputError(f"{error} {hint}", "text_column") from error
            is_container = isinstance(value, Upload) and value.files[0].name.lower().endswith((".zip", ".json"))
            if as_cluster is None and is_container and not error.parameter:
                raise InputError(f"{error} If it holds documents, set `cluster`.", "cluster") from error
            raise
        if as_cluster is False or not _is_prose(conversation):
            return conversation
    if isinstance(value, Upload):
        value = read_documents(value.files)
    fields = value if isinstance(value, Mapping) else {"documents": value}
    defaults = {name: fields.get(name) or getattr(parameters, name) for name in ("query", "triples")}
    return parse_cluster({**fields, **defaults}, parameters.include_private)


def _resolve_input_type(value: Any, parameters: Parameters) -> bool | None:
    """Return whether the request declares a cluster or a conversation, or `None` if it declares neither."""
    cluster_names = [name for name in ("cluster", "triples") if getattr(parameters, name)]
    cluster_names += ["documents"] if is_cluster(value) else []
    conversation_names = [name for name in _CONVERSATION_PARAMETER_NAMES if getattr(parameters, name)]
    conversation_names += ["cluster=false"] if parameters.cluster is False else []
    if cluster_names and conversation_names:
        raise InputError(f"`{conversation_names[0]}` applies to a conversation, but `{cluster_names[0]}` to documents.")
    return bool(cluster_names) if cluster_names or conversation_names else None


def _parse_conversation(value: Any, parameters: Parameters) -> Conversation:
    options = ReadOptions(*(getattr(parameters, name) for name in ReadOptions._fields))
    selection = TurnSelection(parameters.speakers or {}, parameters.since, parameters.until, parameters.date_order)
    if isinstance(value, Upload):
        return read_conversation(value.files, parameters.include_private, options, selection)
    return selection.apply(cast(Conversation, parse_input(value, parameters.include_private, options)))


def _is_prose_file(file: MemoryFile) -> bool:
    try:
        return _is_prose(read_conversation(file, include_private=True))
    except InputError:  # one file of an export may be invalid alone
        return False


def _is_prose(conversation: Conversation) -> bool:
    """Return whether the text has no speakers, or only labels such as the dateline `OSLO:` or `Photo:`."""
    label_count = sum(bool(turn.speaker) for turn in conversation)
    is_plain_text = conversation.input_format in _PLAIN_FORMAT_NAMES and not any(turn.time for turn in conversation)
    if not is_plain_text or len(get_speakers(conversation)) < label_count:
        return False
    has_long_turns = len(str(conversation)) > _MIN_PROSE_CHARACTERS_PER_LABEL * label_count
    return has_long_turns and (label_count < 2 or not conversation[0].speaker)
