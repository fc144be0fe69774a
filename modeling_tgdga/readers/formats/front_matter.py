"""Distinguish the titles and fields above a transcript from speech."""

import re
from collections.abc import Collection

from ...nlp.sentences import has_sentence_ending
from .lines import is_list_item
from .names import HANDLE_SCORE, MAX_NAME_CHARACTERS, is_clause, is_common_word, is_proper_name, score_name
from .speaker_lines import split_at_colon
from .timestamps import find_timestamp

_FIELD_NAME_PATTERN = re.compile(
    r"(?i)(?:(?:meeting|call|chat|recording|start|end|file) )?(?:meeting|title|subject|topic|date(?: (?:and|&) time)?"
    r"|time|duration|length|location|venue|attendees|participants|present|absent|apologies|invited|speakers|scribe"
    r"|organi[sz]er|transcript|recording|language|source|file|channel|guild|server|id|keywords|tags|origin|project"
    r"|(?:saved|exported|recorded|created|generated|started)(?: on| at| by)?)|(?:meeting|chat|file) name"
)
_DISCLAIMER_PATTERN = re.compile(r"(?i)\b(?:AI|computer|auto\w*+)[- ]generated\b")
_LIST_SEPARATOR_PATTERN = re.compile(r"[,;、] ?| and | & ")
_MAX_TITLE_WORD_COUNT = 14
MAX_FRONT_MATTER_LINE_COUNT = 60


def is_field_name(name: str) -> bool:
    """Return whether `name` is an English field name such as `Attendees`."""
    return bool(_FIELD_NAME_PATTERN.fullmatch(name))


def is_header_field(name: str, value: str, speakers: Collection[str]) -> bool:
    """Test whether a `name: value` line above the first turn describes the conversation.

    Args:
        name: The text before the colon.
        value: The text after it.
        speakers: The speakers of the later turns.

    Returns:
        Whether `name` is a known field, or `value` is a date or a list of the speakers, in any language.
    """
    if name in speakers:
        return False
    if is_field_name(name):
        return name == "Topic" or not (is_clause(value) and has_sentence_ending(value))  # Discord has a channel topic
    if _is_dated(value):
        return True
    elements = _LIST_SEPARATOR_PATTERN.split(value)
    return any(element in speakers for element in elements) and all(map(is_proper_name, elements))


def is_title(text: str) -> bool:
    """Return whether a line above the first turn is a title, a date or a list of names, and not a sentence."""
    text = text.replace("**", "").strip() or text
    timestamp = find_timestamp(text)
    if timestamp and not (timestamp.prefix or timestamp.suffix.strip(".")):
        return True
    if is_list_item(text):
        return is_proper_name(text.partition(" ")[2])
    field = split_at_colon(text)
    if field and is_header_field(field.speaker, field.text, ()):
        return True
    if field and field.text and text[0] != "[" and score_name(field.speaker[:MAX_NAME_CHARACTERS]) >= HANDLE_SCORE:
        return all(map(is_proper_name, _LIST_SEPARATOR_PATTERN.split(field.text))) or _is_dated(field.text)
    if timestamp and not timestamp.prefix and ": " in timestamp.suffix:
        return False
    elements = _LIST_SEPARATOR_PATTERN.split(text)
    is_list = len(elements) > 2 and max(element.count(" ") for element in elements) < 3
    if is_list and not (has_sentence_ending(text) or is_common_word(text)):  # attendees or keywords
        return True
    if text.count(" ") >= 2 * _MAX_TITLE_WORD_COUNT:
        return False
    if _DISCLAIMER_PATTERN.search(text):
        return not has_sentence_ending(text) or "transcript" in text.lower()
    is_sentence = is_clause(text) or (has_sentence_ending(text) and not text.endswith(".m."))
    starts_in_lowercase = text[0].islower() and " " in text and not timestamp
    return text.count(" ") < _MAX_TITLE_WORD_COUNT and not is_sentence and not starts_in_lowercase


def _is_dated(value: str) -> bool:
    timestamp = find_timestamp(value)
    return timestamp is not None and timestamp.has_date and not (timestamp.prefix or timestamp.suffix)
