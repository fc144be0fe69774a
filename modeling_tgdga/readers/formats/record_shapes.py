"""Convert nested and column-oriented data to a flat list with one record per message."""

from collections.abc import Iterator, Mapping, Sequence

from ...errors import InputError
from ..fields import SECONDARY_TEXT_FIELD_NAMES, TEXT_FIELD_NAMES, Record, compact_field_name, get_record, get_records
from ..limits import MAX_JSON_DEPTH
from ..message_fields import ASSISTANT_ROLES, is_majority, is_name, is_prose
from ..message_values import extract_text

REPLY_KEYS = ("replies", "thread", "children", "comments")
_ENVELOPE_KEYS = ("message", "data", "node", "kwargs", "payload")
_TEXT_NAMES = frozenset(TEXT_FIELD_NAMES + SECONDARY_TEXT_FIELD_NAMES)
_USER_ROLES = ("user", "human", "customer", "interviewer")
_RESPONDER_ROLES = (*ASSISTANT_ROLES, "agent", "interviewee")


def iterate_thread_records(records: Sequence[Record], depth: int = 0) -> Iterator[Record]:
    """Yield each message, without an envelope such as `{"message": {...}}`, followed by its nested replies.

    Raises:
        InputError: If replies are nested deeper than `MAX_JSON_DEPTH`.
    """
    if depth > MAX_JSON_DEPTH:
        raise InputError(f"The replies are nested too deeply: the limit is {MAX_JSON_DEPTH} levels.")
    for record in records:
        for key in _ENVELOPE_KEYS:
            if key in record and extract_text(envelope := get_record(record, key)):
                record = {name: value for name, value in {**record, **envelope}.items() if value is not envelope}
        replies = [reply for key in REPLY_KEYS if key in record for reply in get_records(record, key)]
        if any(map(extract_text, replies)):
            yield {key: value for key, value in record.items() if key not in REPLY_KEYS}
            yield from iterate_thread_records(replies, depth + 1)
        else:
            yield record


def expand_speaker_keys(records: Sequence[Record]) -> Sequence[Record]:
    """Convert records whose keys are the speakers: `{"Ana": "Hi"}`, or `{"user": "Hi", "assistant": "Hello"}`."""
    keys_by_name = {compact_field_name(key): key for key in {key for record in records for key in record}}
    if len(keys_by_name) < 2 or not _TEXT_NAMES.isdisjoint(keys_by_name):
        return records
    if all(len(record) == 1 for record in records) and all(is_name(str(key)) for key in keys_by_name.values()):
        return [{"speaker": key, "text": text} for record in records for key, text in record.items()]
    role_groups = [
        [keys_by_name[role] for role in roles if role in keys_by_name] for roles in (_USER_ROLES, _RESPONDER_ROLES)
    ]
    if any(len(keys) != 1 for keys in role_groups):
        return records
    role_keys = [key for (key,) in role_groups]
    other_texts = (extract_text(value) for record in records for key, value in record.items() if key not in role_keys)
    has_names = is_majority(lambda record: not is_prose(extract_text(record.get(role_keys[1]))), records)
    if has_names or any(map(is_prose, other_texts)):
        return records
    return [{"speaker": key, "text": record[key]} for record in records for key in role_keys if key in record]


def transpose_columns(table: Record) -> list[Record] | None:
    """Return the rows of a data frame in pandas' `columns`, `list` or `split` orientation, or else `None`."""
    names, rows = table.get("columns"), table.get("data")
    if isinstance(names, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        return [dict(zip(map(str, names), row, strict=False)) for row in rows]
    columns = {name: dict(enumerate(cells)) if isinstance(cells, list) else cells for name, cells in table.items()}
    if len(columns) < 2 or not all(isinstance(column, Mapping) for column in columns.values()):
        return None
    indices = next(iter(columns.values())).keys()
    if not all(column.keys() == indices for column in columns.values()) or _TEXT_NAMES.isdisjoint(
        map(compact_field_name, columns)
    ):
        return None
    return [{name: column[index] for name, column in columns.items()} for index in indices]
