"""Look up the fields of records and table headers by name."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..nlp.normalization import normalize_text

Record = Mapping[Any, Any]

# The names of each field of a message, as `compact_field_name` returns them, in order of priority.
PERSON_NOUNS = (
    *("speaker", "author", "sender", "from", "creator", "participant", "attendee", "person", "character", "actor"),
    *("commenter", "poster", "createdby", "sentby", "postedby", "who", "spk"),
)
PERSON_NAME_FIELD_NAMES = ("displayname", "realname", "fullname", "name", "nickname", "nick", "username", "screenname")
SPEAKER_FIELD_NAMES = (
    *(
        noun + suffix
        for noun in PERSON_NOUNS
        for suffix in ("displayname", "fullname", "name", "", "label", "username")
    ),
    *("userdisplayname", *PERSON_NAME_FIELD_NAMES, "firstname", "user", "member", "handle", "login"),
    *("role", "speakerrole", "authorrole", "senderrole", "authortype", "sendertype", "participantrole"),
    *(noun + suffix for suffix in ("email", "id", "tag") for noun in (*PERSON_NOUNS, "user")),
)
TEXT_FIELD_NAMES = (
    *("text", "content", "message", "utterance", "body", "transcript", "msg"),
    *("messagetext", "messagebody", "messagecontent", "bodytext"),
)
# These often name something else, such as a line number, so they apply only without one of `TEXT_FIELD_NAMES`.
SECONDARY_TEXT_FIELD_NAMES = (
    *("sentence", "dialogue", "dialog", "speech", "said", "transcription", "caption", "parts", "value"),
    *("line", "comment", "plainbody", "words", "elements", "sentences"),
)
TIME_FIELD_NAMES = (
    *("time", "timestamp", "start", "starttime", "datetime", "date", "timecode", "begin", "startms", "offset"),
    *("createdat", "createddate", "createddatetime", "createtime", "created", "sentat", "sent", "datesent"),
    *("messagedate", "timestampms", "ts", "dateunixtime", "originserverts", "timestamps", "updateddate"),
)
END_TIME_FIELD_NAMES = ("end", "endtime", "endms", "stop")

# The default names of a dataset's columns, in order of priority.
CONVERSATION_COLUMN_NAMES = ("dialogue", "messages", "dialog", "conversation", "chat")
CLUSTER_COLUMN_NAMES = ("documents", "document", "article", "articles", "paragraphs", "sources")
UNTYPED_COLUMN_NAMES = ("transcript", "text", "inputs", "input", "source")
INPUT_COLUMN_NAMES = CONVERSATION_COLUMN_NAMES + CLUSTER_COLUMN_NAMES + UNTYPED_COLUMN_NAMES
SUMMARY_COLUMN_NAMES = (
    *("summaries", "summary", "references", "reference"),
    *("highlights", "targets", "target", "abstract"),
)
ID_COLUMN_NAMES = ("id", "fname")

_DECORATION_PATTERN = re.compile(r"(?<=\w)\s?[(\[（].*|[\W_]")


def normalize_field_name(name: object) -> str:
    """Normalize a name, so that `Speaker_Name` matches `speaker name`.

    Args:
        name: A record key or a column name.

    Returns:
        The name in lowercase, with spaces for underscores.

    Raises:
        InputError: If `name` contains an unpaired surrogate.
    """
    return normalize_text(str(name).replace("_", " ")).lower()


def normalize_fields(record: Mapping[Any, Any]) -> dict[str, Any]:
    """Apply `normalize_field_name` to the keys of a record.

    Args:
        record: A message or a dataset row.

    Returns:
        A copy of `record` with normalized keys.

    Raises:
        InputError: If a key contains an unpaired surrogate.
    """
    return {normalize_field_name(name): value for name, value in record.items()}


def get_first_value(fields: Mapping[str, Any], names: Sequence[str]) -> Any:
    """Look up a field that may have several names.

    Args:
        fields: The values by normalized name.
        names: The accepted names, in order of priority.

    Returns:
        The first value that is not `None`, or else `None`.
    """
    return next((fields[name] for name in names if fields.get(name) is not None), None)


def compact_field_name(name: object) -> str:
    """Reduce a name to lowercase letters and digits, so that `senderName` matches `Sender Name (full)`."""
    return _DECORATION_PATTERN.sub("", str(name).lower())


def has_message_fields(field_names: Iterable[object]) -> bool:
    """Return whether `field_names` include a speaker field and a text field."""
    compact_names = set(map(compact_field_name, field_names))
    return not (compact_names.isdisjoint(SPEAKER_FIELD_NAMES) or compact_names.isdisjoint(TEXT_FIELD_NAMES))


def get_string(record: Record, *keys: str) -> str:
    """Return the first non-empty string or integer under `keys` as a string, or else `""`."""
    values = (record.get(key) for key in keys)
    return next((str(value) for value in values if isinstance(value, str | int) and value != ""), "")


def get_record(record: Record, key: str) -> Record:
    """Return the mapping under `key`, or an empty one for any other value."""
    value = record.get(key)
    return value if isinstance(value, Mapping) else {}


def get_records(record: Record, key: str) -> list[Record]:
    """Return the mappings in the list under `key`, or none for any other value."""
    value = record.get(key)
    return [element for element in value if isinstance(element, Mapping)] if isinstance(value, list) else []
