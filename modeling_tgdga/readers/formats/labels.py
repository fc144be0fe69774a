"""Infer how the lines of a file label their speakers: `Ana: text`, `<Ana> text`, `Ana - text` and so on."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...nlp.terms import normalize_term
from ...schema.conversation import Turn
from .lines import is_list_item
from .names import (
    HANDLE_SCORE,
    MAX_NAME_CHARACTERS,
    compute_name_weight,
    is_clause,
    is_common_word,
    is_proper_name,
    score_name,
)
from .speaker_lines import has_name_form, is_heading, split_at_colon

_NAME = rf"(?P<speaker>[^\t]{{1,{MAX_NAME_CHARACTERS}}}?)"
_ENCLOSED_NAME_PATTERN = re.compile(
    r"\[ ?([^\[\]]++)\]|< ?[@+%&~]?([^<>]++)>|\(([^()]++)\)|【([^【】]++)】|\"([^\"]++)\""
)
# An open quotation or the end of a sentence: the colon is within a system message.
_NON_SENDER_PATTERN = re.compile(r'[“„«]|^[^"]*+"[^"]*+$|\s[^\W\dA-Z]{4,}\.\s')
_SOUND_PATTERN = re.compile(
    r"(?i)(?:\w++ )?(?:music|applause|laugh\w*+|silence|noise|inaudible|crosstalk|blank_audio|pause|cough\w*+|sighs?"
    r"|cheer\w*+|musi[kq]u?e?|música)(?: \w++)?"
)
_MAX_OFFSET = MAX_NAME_CHARACTERS + 5
_WEAK_STYLE_WEIGHT = 0.7
_MIN_UNDELIMITED_FRACTION = 0.9
_MIN_LABELLED_FRACTION = 0.5
_MIN_RECURRING_CLAUSE_COUNT = 3


class LabelStyle(NamedTuple):
    """A way to set a label apart from the text.

    Args:
        split: Takes the `fields` of a line, and returns its possible label and its text.
        weight: The evidence of a match, which is lower for a separator that is also common in prose.
        separator_pattern: Occurs in each line that `split` accepts, and is faster to test.
    """

    split: Callable[[str], Turn | None]
    weight: float
    separator_pattern: re.Pattern[str] = re.compile("[:：]")


class Labels(NamedTuple):
    """The labels of a sequence of lines.

    Args:
        style: The inferred style.
        turns: For each line, its speaker and its remaining text, or `None` if it has no label.
        weights: For each line, the evidence from 0 to 1 that it has a label.
    """

    style: LabelStyle
    turns: list[Turn | None]
    weights: list[float]


def strip_name(name: str) -> str:
    """Remove the brackets around `name`, and the marks that WhatsApp and IRC put before it."""
    match = _ENCLOSED_NAME_PATTERN.fullmatch(name)
    name = " ".join(match[match.lastindex or 0].split()) if match else name
    return name.removeprefix("~").lstrip() or name


def _split_colon_label(fields: str) -> Turn | None:
    turn = None if is_list_item(fields) else split_at_colon(fields.replace("\t", " "))
    return Turn(strip_name(turn.speaker), turn.text) if turn and not is_heading(turn.speaker) else None


def _split_sender(fields: str) -> Turn | None:
    turn = split_at_colon(fields.replace("\t", " "))
    if turn is None or len(turn.speaker) > MAX_NAME_CHARACTERS:
        return None
    return None if _NON_SENDER_PATTERN.search(turn.speaker) else Turn(strip_name(turn.speaker), turn.text)


def _split_enclosed_label(fields: str) -> Turn | None:
    match = _ENCLOSED_NAME_PATTERN.match(fields, 0, MAX_NAME_CHARACTERS)
    if match is None or fields[0] == '"' or _SOUND_PATTERN.fullmatch(strip_name(match[0])):
        return None
    return Turn(strip_name(match[0]), fields[match.end() :].removeprefix(":").lstrip().replace("\t", " "))


def _split_trailing_label(fields: str) -> Turn | None:
    text, _, name = fields.rpartition("\t")
    return Turn(name, text.replace("\t", " ")) if text and len(name) <= MAX_NAME_CHARACTERS else None


def _build_style(separator: str, weight: float) -> LabelStyle:
    pattern = re.compile(rf"{_NAME}(?:{separator})")

    def split_label(fields: str) -> Turn | None:
        match = None if is_list_item(fields) else pattern.match(fields)
        return match and Turn(strip_name(match["speaker"].lstrip("@+")), fields[match.end() :].replace("\t", " "))

    return LabelStyle(split_label, weight, re.compile(separator))


COLON_STYLE = LabelStyle(_split_colon_label, 1)
# An application names the sender of each message, so any contact name is valid.
SENDER_STYLE = LabelStyle(_split_sender, 1)
_ENCLOSED_STYLE = LabelStyle(_split_enclosed_label, 0.95, re.compile(r"^[\[<(【]"))
_OTHER_STYLES = (
    _ENCLOSED_STYLE,
    _build_style(r"\t(?:[-–—|]\s)?", 0.9),
    _build_style(r"\s(?:--?|[–—])(?:\s|$)|—", 0.8),
    _build_style(r"\s?(?:[|│»→]|[-=]?>{1,2})\s", 0.8),
    _build_style(r"(?:;|\s=|(?<=[A-Z]{2})\.|(?<=^[QA])\.)\s", _WEAK_STYLE_WEIGHT),  # also the records of a hearing
    LabelStyle(_split_trailing_label, _WEAK_STYLE_WEIGHT, re.compile(r"\t|.{80}")),  # the tab can be at any offset
)


def infer_labels(lines: Sequence[str], colon_style: LabelStyle = COLON_STYLE, only_colon: bool = False) -> Labels:
    """Select the style whose labels best recur and resemble names.

    Args:
        lines: The `fields` of the lines that can start with a label, and an empty string for each other line.
        colon_style: The style of `Name: text` lines.
        only_colon: Whether to consider no other style.

    Returns:
        The labels in the best style. No line has a label if no style has enough evidence.
    """
    labels = _apply_style(colon_style, lines)
    for style in () if only_colon else _OTHER_STYLES:
        score = sum(labels.weights)
        max_score = style.weight * sum(bool(style.separator_pattern.search(line, 0, _MAX_OFFSET)) for line in lines)
        if max_score > score and sum((other_labels := _apply_style(style, lines)).weights) > score:
            labels = other_labels
    return labels if only_colon else _remove_constant_label(labels)


def infer_message_labels(lines: Sequence[str]) -> Labels:
    """Apply `infer_labels` to the first lines of messages or cues, all of which can be expected to have a label.

    Args:
        lines: The `fields` of the lines, after their timestamps.

    Returns:
        The labels. If each line has a colon, any text before it is a sender. A label also needs no separator.
    """
    labels = infer_labels(lines)
    line_count = sum(map(bool, lines))
    if labels.style is COLON_STYLE and _MIN_LABELLED_FRACTION * line_count < sum(map(bool, labels.turns)) < line_count:
        sender_labels = _apply_style(SENDER_STYLE, lines)
        if sum(bool(turn and not is_clause(turn.speaker)) for turn in sender_labels.turns) == line_count:
            return sender_labels
    if sum(map(bool, labels.turns)) < _MIN_LABELLED_FRACTION * line_count:
        return _infer_undelimited_labels(lines) or labels
    return labels


def _infer_undelimited_labels(lines: Sequence[str]) -> Labels | None:
    """Read `Ana text`, if nearly all lines start with one of a few names."""
    word_lists: dict[str, list[list[str]]] = defaultdict(list)
    for line in lines:
        words = line[:MAX_NAME_CHARACTERS].split()[:3]
        if len(words) > 1 and is_proper_name(words[0]) and words[0][-1].isalnum() and normalize_term(words[0]):
            word_lists[words[0]].append(words)
    name_count = sum(map(len, word_lists.values()))
    is_identifier = all("_" in word for word in word_lists)  # as in "SPEAKER_00"
    max_speaker_count = len(lines) - 1 if is_identifier else len(lines) / 2
    if not 1 < len(word_lists) <= max_speaker_count or name_count < _MIN_UNDELIMITED_FRACTION * len(lines):
        return None
    if len(set(lines)) == len(word_lists):  # each line is only a name
        return None
    names = {}
    for word, word_list in word_lists.items():
        second_word = word_list[0][1]
        has_surname = len(word_list) > 1 and all(words[1] == second_word for words in word_list)
        names[word] = (
            f"{word} {second_word}" if has_surname and second_word.istitle() and normalize_term(second_word) else word
        )

    def split_label(fields: str) -> Turn | None:
        text = fields.replace("\t", " ")
        name = names.get(text.partition(" ")[0])
        return Turn(name, text[len(name) :].lstrip()) if name and text.startswith(name) else None

    turns = list(map(split_label, lines))
    if sum(bool(turn and turn.text) for turn in turns) < _MIN_UNDELIMITED_FRACTION * len(lines):
        return None
    return Labels(
        LabelStyle(split_label, _WEAK_STYLE_WEIGHT), turns, [_WEAK_STYLE_WEIGHT * bool(turn) for turn in turns]
    )


def _remove_constant_label(labels: Labels) -> Labels:
    """Read `[#general] Ana: text`, whose first label is the same in all lines and is followed by a speaker."""
    if labels.style is not _ENCLOSED_STYLE or len({turn.speaker for turn in labels.turns if turn}) != 1:
        return labels
    texts = [turn.text if turn else "" for turn in labels.turns]
    inner_labels = max(
        (_apply_style(style, texts) for style in (COLON_STYLE, _ENCLOSED_STYLE)), key=lambda inner: sum(inner.weights)
    )
    if sum(map(bool, inner_labels.turns)) < _MIN_LABELLED_FRACTION * sum(map(bool, texts)):
        return labels
    return inner_labels._replace(style=labels.style)


def _apply_style(style: LabelStyle, lines: Sequence[str]) -> Labels:
    turns = [style.split(line) if line else None for line in lines]
    counts = Counter(turn.speaker for turn in turns if turn)
    line_count = sum(map(bool, lines))
    is_dense = counts.total() >= _MIN_LABELLED_FRACTION * line_count
    weights = {
        name: style.weight * max(compute_name_weight(name, count), 0.05)
        for name, count in counts.items()
        if _is_label(style, name, count, is_dense)
    }
    starts_with_label = next((bool(turn) for turn, line in zip(turns, lines, strict=True) if line), False)
    if not _has_evidence(style, Counter({name: counts[name] for name in weights}), line_count, starts_with_label):
        weights = {}
    turns = [turn if turn and turn.speaker in weights else None for turn in turns]
    return Labels(style, turns, [weights[turn.speaker] if turn else 0 for turn in turns])


def _is_label(style: LabelStyle, name: str, count: int, is_dense: bool) -> bool:
    if style is SENDER_STYLE:
        return True
    if style is not COLON_STYLE:
        return score_name(name) >= HANDLE_SCORE or (count > 1 and score_name(name) > 0 and not is_common_word(name))
    if not has_name_form(name):
        return (
            count > 1 and is_dense and len(name) <= MAX_NAME_CHARACTERS and not is_clause(name) and name[-1].isalnum()
        )
    if is_clause(name):
        return count >= _MIN_RECURRING_CLAUSE_COUNT and is_dense
    return count > 1 or score_name(name) >= HANDLE_SCORE or (is_dense and not is_common_word(name))


def _has_evidence(style: LabelStyle, counts: Counter[str], line_count: int, starts_with_label: bool) -> bool:
    """Test whether the labels, with their `counts`, are more than the punctuation of a few unlabelled lines."""
    recurring_name_count = sum(count > 1 for count in counts.values())
    if style in (COLON_STYLE, SENDER_STYLE):
        is_frequent = counts.total() > 1 or 4 * counts.total() >= line_count
        return is_frequent or starts_with_label or any(map(str.isupper, counts))
    if counts.total() >= _MIN_LABELLED_FRACTION * line_count:
        return counts.total() > 1 and (
            recurring_name_count > 0 or (starts_with_label and style.weight > _WEAK_STYLE_WEIGHT)
        )
    return recurring_name_count > 1 or (recurring_name_count > 0 and starts_with_label and len(counts) > 1)
