"""Infer the speaker, text and time fields of a list of records from their names and values."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ..errors import InputError
from .fields import (
    END_TIME_FIELD_NAMES,
    PERSON_NOUNS,
    SECONDARY_TEXT_FIELD_NAMES,
    SPEAKER_FIELD_NAMES,
    TEXT_FIELD_NAMES,
    TIME_FIELD_NAMES,
    Record,
    compact_field_name,
)
from .formats.names import MAX_NAME_CHARACTERS, score_name
from .formats.transcript import AmbiguousInputError, ReadOptions
from .message_values import extract_speaker, extract_text, format_time

ASSISTANT_ROLES = frozenset({"assistant", "gpt", "ai", "model", "bot"})
CHAT_COMPLETION_ROLES = ASSISTANT_ROLES | {"user", "human", "system", "developer", "tool", "function", "observation"}
SAMPLE_SIZE = 100
_MAX_KEYS_PER_FIELD = 8
_WORD_PATTERN = re.compile(r"[^\W\d_]{2}")
_SENTENCE_ENDING_PATTERN = re.compile(r"(?:[?!…。？！]|\w\w\w\w\.| [a-z]\w?\w?\.)\W?$")
_ID_PATTERN = re.compile(r"[^\s]*\d[^\s]*+")
_TIME_PATTERN = re.compile(r"(?i)\W?(?:[^\W\d]{2,9}\W{1,2}){0,2}\d[\d\W]*+(?:[^\W\d]{1,9}[\d\W]*+){0,3}")
_CLOCK_OR_DATE_PATTERN = re.compile(r"\d:\d\d|\d[-/.]\d\d?[-/.]\d|\b(?:19|20)\d\d\b")
# Fields that are neither the speaker nor the text, whatever their values look like.
_METADATA_NAME_PATTERN = re.compile(
    r"(?:type|kind|lang|language|label|status|state|sentiment|emotion|category|topic|title|subject|tags?|source|url"
    r"|channel|room|file|filename|model|split|summary|country|city|company|product|department|to|recipient|id)$"
)


class MessageFields(NamedTuple):
    """The record keys of each field. The first key with a non-empty value in a record applies.

    Args:
        speaker: The keys of the speaker.
        text: The keys of the text.
        time: The keys of the start time.
        end_time: The keys of the end time.
        keys_by_name: All keys of the records, by compact name.
    """

    speaker: Sequence[Any]
    text: Sequence[Any]
    time: Sequence[Any]
    end_time: Sequence[Any]
    keys_by_name: dict[str, list[Any]]

    def get_keys(self, *names: str) -> list[Any]:
        """Return the keys that have one of the compact `names`, in the order of `names`."""
        return [key for name in names for key in self.keys_by_name.get(name, ())][:_MAX_KEYS_PER_FIELD]


def infer_message_fields(records: Sequence[Record], options: ReadOptions) -> MessageFields:
    """Choose the fields by their names, or by their values if no name is known.

    Args:
        records: The messages, or the rows of a table.
        options: `text_column` and `speaker_column` override the inference.

    Returns:
        The keys. A field that the records lack has none.

    Raises:
        AmbiguousInputError: If several fields could be the text or the speaker.
        InputError: If no record has the key that an option names.
    """
    columns: dict[Any, list[Any]] = defaultdict(list)
    for record in records:
        for key, value in record.items():
            column = columns[key]
            if len(column) < SAMPLE_SIZE and _has_content(value):
                column.append(value)
    keys_by_name = defaultdict(list)
    for key in columns:
        keys_by_name[compact_field_name(key)].append(key)
    fields = MessageFields((), (), (), (), dict(keys_by_name))
    text_keys = _find_explicit_keys(fields, options.text_column, "text_column")
    speaker_keys = _find_explicit_keys(fields, options.speaker_column, "speaker_column")
    time_keys = [key for key in fields.get_keys(*TIME_FIELD_NAMES) if _is_time_column(columns[key])]
    named_speaker_keys = [key for key in fields.get_keys(*SPEAKER_FIELD_NAMES) if key not in (*text_keys, *time_keys)]
    speaker_keys = speaker_keys or _rank_speaker_keys(named_speaker_keys, columns)
    text_keys = text_keys or _find_text_keys(records, fields, columns, {*speaker_keys, *time_keys})
    other_columns = {key: values for key, values in columns.items() if key not in (*text_keys, *time_keys)}
    if not any(columns[key] for key in speaker_keys):
        speaker_keys = _infer_speaker_keys(other_columns, len(records)) or speaker_keys
    time_keys = time_keys or [key for key, values in other_columns.items() if _is_clock_column(values)][:1]
    return fields._replace(
        speaker=speaker_keys, text=text_keys, time=time_keys, end_time=fields.get_keys(*END_TIME_FIELD_NAMES)
    )


def is_time(text: str) -> bool:
    """Return whether `text` is a number, a clock time or a date, in any common spelling."""
    text = text.strip()
    return len(text) < 60 and bool(_TIME_PATTERN.fullmatch(text))


def is_name(text: str) -> bool:
    """Return whether `text` could be a speaker label."""
    return len(text) <= MAX_NAME_CHARACTERS and score_name(text.strip()) > 0


def is_prose(text: str) -> bool:
    """Return whether `text` has at least three words or ends like a sentence, and is not a time."""
    text = text[-300:].strip()
    has_words = sum(bool(_WORD_PATTERN.search(word)) for word in text.split()) >= 3
    return (has_words or bool(_SENTENCE_ENDING_PATTERN.search(text))) and not _is_clock_or_date(text)


def is_majority(predicate: Callable[[Any], object], values: Iterable[Any]) -> bool:
    """Return whether `predicate` accepts more than half of `values`."""
    results = [bool(predicate(value)) for value in values]
    return 2 * sum(results) > len(results)


def _has_content(value: object) -> bool:
    return bool(value.strip()) if isinstance(value, str) else value is not None


def _find_explicit_keys(fields: MessageFields, name: str | None, parameter: str) -> list[Any]:
    if not name:
        return []
    keys = fields.get_keys(compact_field_name(name))
    if not keys:
        all_keys = [key for keys in fields.keys_by_name.values() for key in keys]
        raise InputError(f"The messages have no column {name!r}; their columns are {all_keys!r:.300}.", parameter)
    return [key for key in keys if str(key).lower() == name.lower()] or keys


def _is_time_column(values: Sequence[Any]) -> bool:
    return any(re.search(r"\d", str(value)[:100]) for value in values) and not is_majority(
        lambda value: isinstance(value, str) and is_prose(value) and not is_time(value), values
    )


def _is_clock_or_date(text: str) -> bool:
    return is_time(text) and bool(_CLOCK_OR_DATE_PATTERN.search(text))


def _is_clock_column(values: Sequence[Any]) -> bool:
    return is_majority(lambda value: _is_clock_or_date(format_time(value)) and len(str(value)) > 3, values) and any(
        not str(value).isdecimal() for value in values
    )


def _rank_speaker_keys(keys: Sequence[Any], columns: dict[Any, list[Any]]) -> list[Any]:
    """Put names before ids and sentences, and a varying column before a constant `name` or `user`."""
    labels = {key: [extract_speaker(value) for value in columns[key]] for key in keys}

    has_varying_column = any(len(set(values)) > 1 for values in labels.values())

    def get_rank(key: Any) -> tuple[bool, bool, bool]:
        name = compact_field_name(key)
        is_constant = len(set(labels[key])) == 1 and len(labels[key]) == max(map(len, labels.values()))
        is_title = is_constant and has_varying_column and not name.startswith(PERSON_NOUNS)
        is_id = is_majority(lambda label: _ID_PATTERN.fullmatch(label[:100]), labels[key])
        return not is_majority(is_name, labels[key]), is_title, is_id or "role" in name

    return sorted(keys, key=get_rank)


def _find_text_keys(
    records: Sequence[Record], fields: MessageFields, columns: dict[Any, list[Any]], excluded_keys: set[Any]
) -> list[Any]:
    texts = {key: list(map(extract_text, values)) for key, values in columns.items() if key not in excluded_keys}
    primary_keys = [key for key in fields.get_keys(*TEXT_FIELD_NAMES) if key in texts]
    secondary_keys = [key for key in fields.get_keys(*SECONDARY_TEXT_FIELD_NAMES) if key in texts]
    prose_keys = [key for key in texts if any(map(is_prose, texts[key]))]
    unnamed_keys = [
        key
        for key in prose_keys
        if not _METADATA_NAME_PATTERN.search(compact_field_name(key)) and not _is_speaker_column(texts[key], 0)
    ]
    # A column with a known name and no prose, such as `Line` or `Message` with numbers, ranks below any prose.
    candidate_groups = (
        [key for key in primary_keys if key in prose_keys],
        [key for key in primary_keys if is_majority(lambda text: not _ID_PATTERN.fullmatch(text[:100]), texts[key])],
        [key for key in secondary_keys if key in prose_keys],
        unnamed_keys,
        primary_keys or secondary_keys,
    )
    keys = next(filter(None, candidate_groups), [])
    if len(keys) > _MAX_KEYS_PER_FIELD or (len(keys) > 1 and _has_different_texts(records, keys)):
        raise AmbiguousInputError("Several columns could be the text of a message", map(str, keys), "text_column")
    keys.sort(key=lambda key: -sum(map(len, texts[key])))  # another can be a truncated preview
    return keys + [key for key in primary_keys if key not in keys and keys[0] in primary_keys]


def _has_different_texts(records: Sequence[Record], keys: Sequence[Any]) -> bool:
    """Test for a record in which one text is not the start of the longest."""
    for record in records:
        texts = [extract_text(record.get(key)).strip().rstrip(".…") for key in keys]
        if not all(map(max(texts, key=len).startswith, texts)):
            return True
    return False


def _infer_speaker_keys(columns: dict[Any, list[Any]], record_count: int) -> list[Any]:
    keys = []
    for key, values in columns.items():
        labels = [extract_speaker(value) for value in values]
        is_role_column = not ASSISTANT_ROLES.isdisjoint(labels) and CHAT_COMPLETION_ROLES.issuperset(labels)
        is_metadata = _METADATA_NAME_PATTERN.search(compact_field_name(key))
        if is_role_column or (not is_metadata and _is_speaker_column(labels, record_count)):
            keys.append(key)
    if len(keys) > 1:
        raise AmbiguousInputError("Several columns could be the speaker", map(str, keys), "speaker_column")
    return keys


def _is_speaker_column(labels: Sequence[str], record_count: int) -> bool:
    """Most of `record_count` records have a name, and there are several names, which recur or are capitalized."""
    counts = Counter(labels)
    if len(counts) < 2 or 2 * len(labels) <= min(record_count, SAMPLE_SIZE):
        return False
    if not all(is_name(label) and not _is_clock_or_date(label) and any(map(str.isalpha, label)) for label in counts):
        return False
    is_capitalized = all(label[0].isupper() and not label.split()[-1].islower() for label in counts)
    return (is_capitalized and len(labels) <= 6) or 3 * len(counts) <= 2 * len(labels)
