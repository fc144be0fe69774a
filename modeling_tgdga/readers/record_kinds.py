"""Decide whether records are the messages of one conversation or the rows of a dataset."""

import re
import statistics
from collections.abc import Iterable, Sequence

from ..errors import InputError
from .fields import (
    CLUSTER_COLUMN_NAMES,
    CONVERSATION_COLUMN_NAMES,
    ID_COLUMN_NAMES,
    INPUT_COLUMN_NAMES,
    SPEAKER_FIELD_NAMES,
    SUMMARY_COLUMN_NAMES,
    TEXT_FIELD_NAMES,
    Record,
    compact_field_name,
)
from .formats.names import HANDLE_SCORE, score_name
from .formats.transcript import DEFAULT_READ_OPTIONS, AmbiguousInputError
from .message_fields import SAMPLE_SIZE, MessageFields, infer_message_fields, is_majority, is_name, is_prose
from .message_values import extract_speaker, extract_text

_ARTICLE_FIELD_NAMES = ("title", "headline", "subject", "rating", "stars")
_WEAK_SPEAKER_PATTERN = re.compile(r"(?:author|creator|user|full|display)?(?:name|id)?")
_LABEL_PATTERN = re.compile(
    r"(?m)(?:^[^\S\n]*+(?:\[[^\]\n]{1,40}\] ?)?|(?<=[.?!] )(?=[A-Z]))([^\s:][^:\n?!]{0,30}):[^\S\n]"
)
_CONVERSATIONAL_PATTERN = re.compile(r"(?i)\?|\b(?:i|you|we|me|my|yes|no|ok|okay|hi|hello|thanks|please|sure|let's)\b")
_MIN_DOCUMENT_WORDS = 60
_MAX_MESSAGE_CHARACTERS = 600


def is_dataset(records: Sequence[Record]) -> bool | None:
    """Classify the records of a JSON, JSON Lines or CSV file by the first `SAMPLE_SIZE` of them.

    Args:
        records: The objects, or the rows of a table.

    Returns:
        `True` if each record is an input, `False` if each is a message, and `None` if they look like neither.

    Raises:
        InputError: If the records look like both.
    """
    records = records[:SAMPLE_SIZE]
    names = {compact_field_name(key) for record in records for key in record}
    has_input_column = not names.isdisjoint(INPUT_COLUMN_NAMES)
    has_speaker_column = not names.isdisjoint(SPEAKER_FIELD_NAMES)
    if is_majority(has_complete_input, records):
        return True
    try:
        fields = infer_message_fields(records, DEFAULT_READ_OPTIONS)
    except AmbiguousInputError as error:  # the reader of either kind names the columns
        is_chat = names.isdisjoint(SUMMARY_COLUMN_NAMES) and _is_conversational(map(extract_text, records))
        if has_speaker_column or (is_chat and error.parameter == "speaker_column"):
            return False
        return has_input_column or None
    if not fields.text:
        return False if has_speaker_column and not names.isdisjoint(TEXT_FIELD_NAMES) else has_input_column or None
    texts = [extract_text(record.get(fields.text[0])) for record in records]
    has_summary_column = not names.isdisjoint(SUMMARY_COLUMN_NAMES)
    has_id_column = not names.isdisjoint(ID_COLUMN_NAMES)
    if not has_speaker_column:
        has_offsets = bool(fields.time) and bool(
            fields.end_time or fields.speaker or not (has_id_column or "date" in names)
        )
        has_documents = has_summary_column or (_has_long_texts(texts) and not fields.end_time)
        if has_offsets and not has_documents and names.isdisjoint(_ARTICLE_FIELD_NAMES):
            return False
        if not fields.speaker or has_summary_column or (has_input_column and _has_long_texts(texts)):
            return has_input_column or has_summary_column or has_id_column or None
        if has_input_column and (has_id_column or not _is_conversational(texts)):
            raise _build_ambiguity_error(fields)
    elif has_input_column and _has_distinct_values(records, fields, "summary", "highlights", "abstract"):
        return True
    elif not (fields.speaker and _WEAK_SPEAKER_PATTERN.fullmatch(compact_field_name(fields.speaker[0]))):
        return False
    if not names.isdisjoint(CLUSTER_COLUMN_NAMES) and names.isdisjoint(TEXT_FIELD_NAMES):
        return True
    return _is_document_list(records, fields, texts, has_input_column)


def _is_document_list(
    records: Sequence[Record], fields: MessageFields, texts: list[str], has_input_column: bool
) -> bool:
    """Decide for records whose speaker field, such as `name` or `author`, could also describe a document."""
    speakers = [extract_speaker(record.get(fields.speaker[0])) for record in records]
    is_conversational = _is_conversational(texts)
    has_article_fields = _has_article_fields(records, fields, speakers)
    has_authors = compact_field_name(fields.speaker[0]).startswith("author")
    if has_article_fields and has_input_column and has_authors and not is_conversational:
        return True
    has_unique_speakers = len(set(speakers)) == len(speakers) > 1
    has_titles = is_majority(lambda name: not is_name(name) or score_name(name) < HANDLE_SCORE, speakers)
    has_row_keys = has_titles or bool(fields.get_keys(*ID_COLUMN_NAMES))
    is_impersonal = has_row_keys and not is_conversational and all(map(is_prose, texts))
    if has_article_fields or (has_unique_speakers and (_has_long_texts(texts) or is_impersonal)):
        raise _build_ambiguity_error(fields)
    return False


def _build_ambiguity_error(fields: MessageFields) -> InputError:
    return InputError(
        f"The rows could be separate inputs, or one conversation with speakers in the column {fields.speaker[0]!r}. "
        f"Set input_column to {fields.text[0]!r} to summarize each row, or text_column to {fields.text[0]!r} to read "
        "one conversation.",
        "input_column",
    )


def _has_long_texts(texts: Sequence[str]) -> bool:
    return statistics.median(len(text[:2000].split()) for text in texts) >= _MIN_DOCUMENT_WORDS


def _is_conversational(texts: Iterable[str]) -> bool:
    """Test for short texts, of which a third have a question, a pronoun of the first or second person or a greeting."""
    matches = [len(text) < _MAX_MESSAGE_CHARACTERS and bool(_CONVERSATIONAL_PATTERN.search(text)) for text in texts]
    return 3 * sum(matches) >= len(matches)


def has_complete_input(record: Record) -> bool:
    """Return whether a column of `record` has a list of documents or turns, or the lines of several speakers."""
    for key, value in record.items():
        name = compact_field_name(key)
        if name in ("documents", *CONVERSATION_COLUMN_NAMES) and isinstance(value, list):
            return True
        if name in (*INPUT_COLUMN_NAMES, *TEXT_FIELD_NAMES) and isinstance(value, str):
            head = value[:5000]
            labels = list(filter(is_name, _LABEL_PATTERN.findall(head)))
            min_speaker_count = 1 if name in ("dialogue", "dialog") else 2
            if len(set(labels)) >= min_speaker_count and 2 * len(labels) > sum(map(bool, head.splitlines())):
                return True
    return False


def _has_distinct_values(records: Sequence[Record], fields: MessageFields, *names: str) -> bool:
    columns = ([extract_text(record.get(key)).strip() for record in records] for key in fields.get_keys(*names))
    return any(2 * len(set(values) - {""}) > len(values) for values in columns)


def _has_article_fields(records: Sequence[Record], fields: MessageFields, speakers: Sequence[str]) -> bool:
    """A `title` that is constant, or constant for each recurring speaker, is that of the meeting or of a job."""
    for key in fields.get_keys(*_ARTICLE_FIELD_NAMES):
        values = [extract_text(record.get(key)) for record in records]
        is_job_title = len(set(zip(speakers, values, strict=True))) == len(set(speakers)) < len(speakers)
        if all(values) and (len(set(values)) > 1 or len(values) == 1) and not is_job_title:
            return True
    return False
