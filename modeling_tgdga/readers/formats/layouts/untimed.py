"""The layouts whose headers have no timestamp."""

from collections import Counter
from collections.abc import Sequence

from ....nlp.sentences import has_sentence_ending
from ....schema.conversation import Turn
from ..front_matter import is_field_name, is_header_field, is_title
from ..labels import COLON_STYLE, Labels, infer_labels
from ..lines import Line
from ..names import (
    HANDLE_SCORE,
    MAX_NAME_CHARACTERS,
    PROPER_NAME_SCORE,
    compute_name_weight,
    find_shared_suffix,
    is_clause,
    is_common_word,
    is_proper_name,
    score_name,
)
from ..system_messages import is_notice
from .base import (
    LABEL_ABOVE,
    LABEL_BEFORE,
    NAME_WEIGHT,
    SPEAKER_LINES,
    UNLABELLED,
    Header,
    Layout,
    is_bare_timestamp,
    parse_name,
    strip_separator,
)

_RECURRING_LINE_WEIGHT = 1.5
_SINGLE_LINE_WEIGHT = 0.5
_MAX_FIELD_COUNT = 30
_MAX_MESSAGE_CHARACTERS = 150  # longer texts are more probably paragraphs below headings


def find_label_layout(lines: Sequence[Line], only_colon: bool) -> Layout:
    """Find `Ana: text` in the best label style, or only in that one. Plain text gives a layout without headers."""
    labels = infer_labels(
        [
            ""
            if is_bare_timestamp(line) or (line.text.startswith("Session ") and is_notice(line.text))
            else line.fields
            for line in lines
        ],
        only_colon=only_colon,
    )
    headers = [
        Header(index, index + 1, turn, NAME_WEIGHT * weight)
        for index, (turn, weight) in enumerate(zip(labels.turns, labels.weights, strict=True))
        if turn
    ]
    headers = sorted([*headers, *_find_timed_labels(lines, labels)])
    name = UNLABELLED if not headers else SPEAKER_LINES if labels.style is COLON_STYLE else LABEL_BEFORE
    return Layout(name, headers[_count_header_fields(headers, lines) :], is_timed=False)


def _find_timed_labels(lines: Sequence[Line], labels: Labels) -> list[Header]:
    """Find the few turns that have a timestamp, if most of them are by the speakers of the others."""
    speakers = {turn.speaker for turn in labels.turns if turn}
    headers = []
    for index, line in enumerate(lines if speakers else ()):
        timestamp = line.timestamp
        if timestamp and not timestamp.prefix and not timestamp.has_date and not labels.turns[index]:
            turn = labels.style.split(text) if (text := strip_separator(timestamp.suffix)) else None
            is_offset = timestamp.bracket or timestamp.time.count(":") > 1  # a timetable has neither
            if turn and is_offset and (turn.speaker in speakers or is_proper_name(turn.speaker)):
                headers.append(Header(index, index + 1, turn._replace(time=timestamp.time), NAME_WEIGHT))
    return headers if 2 * sum(header.turn.speaker in speakers for header in headers) >= len(headers) else []


def _count_header_fields(headers: Sequence[Header], lines: Sequence[Line]) -> int:
    """Count the first labels that are fields such as `Attendees:`, or share a paragraph with one."""
    counts = Counter(header.turn.speaker for header in headers)
    field_count = 0
    is_in_field_block = False
    for index, header in enumerate(headers[: min(len(headers) - 2, _MAX_FIELD_COUNT)]):
        if counts.pop(header.turn.speaker) > 1:
            break
        is_in_field_block &= not lines[header.start].starts_paragraph
        if is_header_field(header.turn.speaker, header.turn.text, counts):
            field_count, is_in_field_block = index + 1, True
        elif is_clause(header.turn.text) or has_sentence_ending(header.turn.text):
            break
        elif is_in_field_block and (is_notice(lines[header.end].text) or _is_set_apart(header, headers, lines)):
            field_count = index + 1
        elif not is_title(lines[header.start].plain_text):
            break
    # A turn can also be a date or a list of names, so a field in another language must be set apart.
    block = lines[1 : headers[field_count].start + 1] if field_count else ()
    is_set_apart = any(line.starts_paragraph or is_notice(line.text) for line in block) or field_count > 1
    return field_count if is_set_apart or any(is_field_name(h.turn.speaker) for h in headers[:field_count]) else 0


def _is_set_apart(header: Header, headers: Sequence[Header], lines: Sequence[Line]) -> bool:
    """Test for a blank line after `header` in a transcript that has none between its turns."""
    return lines[header.end].starts_paragraph and not lines[headers[-1].start].starts_paragraph


def find_name_line_layout(lines: Sequence[Line], is_forced: bool) -> Layout:
    """Find `Ana` above the text. Unless `is_forced`, the names must recur or alternate with sentences."""
    texts = [
        "" if line.timestamp or len(line.text) > MAX_NAME_CHARACTERS or ": " in line.text else line.fields
        for line in lines
    ]
    suffix = find_shared_suffix([text for text in texts if text.endswith(":")])  # as in "Ana says:"
    names = [
        parse_name(text.removesuffix(suffix))
        if (text and not text.endswith(":")) or (suffix and text.endswith(suffix))
        else ""
        for text in texts
    ]
    counts = Counter(filter(None, names))
    recurring_names = {
        name
        for name, count in counts.items()
        if count > (1 if score_name(name) >= HANDLE_SCORE else 2) and not is_common_word(name)
    }
    name_lines = [line for line, name in zip(lines, names, strict=True) if name in recurring_names]
    has_paragraphs = len(name_lines) > 1 and all(line.starts_paragraph for line in name_lines)
    has_handles = not all(map(is_proper_name, recurring_names))
    headers: list[Header] = []
    for index, (line, name) in enumerate(zip(lines[:-1], names, strict=False)):
        text_index = headers[-1].end if headers else -1
        if not name or index == text_index or (has_paragraphs and not line.starts_paragraph):
            continue
        if name in recurring_names:
            headers.append(
                Header(index, index + 1, Turn(name, ""), _RECURRING_LINE_WEIGHT * compute_name_weight(name, 2))
            )
            continue
        is_indenting = not line.raw_text[0].isspace() and lines[index + 1].raw_text.startswith(("\t", "  "))
        is_name = score_name(name) >= (HANDLE_SCORE if has_handles or is_indenting else PROPER_NAME_SCORE)
        precedes_name = names[index + 1] in recurring_names or is_proper_name(names[index + 1])
        is_marked = has_paragraphs or " " in name or line.text != name or name.isupper()
        if is_name and (is_indenting or (not precedes_name and (is_marked or index == text_index + 1))):
            headers.append(Header(index, index + 1, Turn(name, ""), _SINGLE_LINE_WEIGHT))
    has_evidence = is_forced or _has_evidence(headers, recurring_names, lines)
    return Layout(LABEL_ABOVE, headers if has_evidence else [], is_timed=False)


def _has_evidence(headers: Sequence[Header], recurring_names: set[str], lines: Sequence[Line]) -> bool:
    speakers = {header.turn.speaker for header in headers}
    recurring_speaker_count = len(speakers & recurring_names)
    if len(speakers) < 2 or recurring_speaker_count > 1:
        return len(speakers) > 1
    text_line_count = sum(not is_bare_timestamp(line) for line in lines[headers[0].start :]) - len(headers)
    if recurring_speaker_count:
        return text_line_count <= 2 * len(headers)
    are_full_names = all(" " in name or not name.istitle() for name in speakers)
    are_sentences = all(has_sentence_ending(lines[header.end].text) for header in headers)
    are_messages = len(headers) > 2 and all(len(lines[h.end].text) <= _MAX_MESSAGE_CHARACTERS for h in headers)
    return text_line_count == len(headers) and ((are_full_names and are_sentences) or are_messages)
