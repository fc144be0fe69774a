"""Reversible replacement of speaker labels by the canonical aliases `Person1`, `Person2`, ..."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from ..schema.conversation import Turn, get_speakers

_ASCII_NAME_PATTERN = re.compile(r"[A-Za-z][A-Za-z .'-]*")
_PHRASE_PATTERN = re.compile(r" [a-z]+(?: |$)")  # "Meeting at 5" may precede a colon, but it is content
_WORD_PATTERN = re.compile(r"\w+")
_WORD_CHARACTER_PATTERN = re.compile(r"\w")
_ALIAS_PATTERN = re.compile(r"Person\d+")


def find_nonstandard_labels(turns: Sequence[Turn]) -> list[str]:
    """Find the speaker labels that a model may misspell: those with digits, symbols or non-ASCII letters.

    A label is excluded if a turn uses a part of it, such as "Zoë" for "Zoë Park", because the alias and the part would
    denote two people.

    Args:
        turns: The conversation.

    Returns:
        The labels that need an alias, in order of first appearance.
    """
    labels = [
        label
        for label in get_speakers(turns)
        if not _ASCII_NAME_PATTERN.fullmatch(label) and not _PHRASE_PATTERN.search(label)
    ]
    text_without_labels = replace_labels("\n".join(turn.text for turn in turns), dict.fromkeys(labels, ""))
    words = set(filter(str.isalpha, _WORD_PATTERN.findall(text_without_labels)))
    return [label for label in labels if words.isdisjoint(_WORD_PATTERN.findall(label))]


def normalize_label_case(turns: Sequence[Turn]) -> dict[str, str]:
    """Capitalize labels such as `bob` and `ANNA`, as a model would generate them.

    Args:
        turns: The conversation.

    Returns:
        The capitalized form of each such label, unless it collides with another speaker's.
    """
    labels = get_speakers(turns)
    form_counts = Counter(label.capitalize() for label in labels)
    return {
        label: label.capitalize()
        for label in labels
        if label.isalpha() and label.isascii() and (label.islower() or label[3:].isupper())  # "PM" is an acronym
        if form_counts[label.capitalize()] == 1
    }


def choose_aliases(labels: Iterable[str], turns: Sequence[Turn]) -> dict[str, str]:
    """Assign canonical aliases.

    Args:
        labels: The speaker labels to replace.
        turns: The conversation.

    Returns:
        For each label, an alias that does not occur elsewhere in `turns`.
    """
    labels = list(labels)
    text_without_labels = replace_labels("\n".join(map(str, turns)), dict.fromkeys(labels, ""))
    reserved_aliases = set(_ALIAS_PATTERN.findall(text_without_labels))
    aliases = (f"Person{number}" for number in itertools.count(1))
    return dict(zip(labels, (alias for alias in aliases if alias not in reserved_aliases), strict=False))


def replace_labels(text: str, replacements: Mapping[str, str]) -> str:
    """Replace complete labels in one pass, so that a replacement is never replaced again.

    Args:
        text: The text that mentions the labels.
        replacements: The replacement of each label. Of overlapping labels, the longest matches.

    Returns:
        `text` with the replacements applied.
    """
    return _LabelReplacer(replacements).replace_labels(text)


def rename_speakers(turns: Sequence[Turn], aliases: Mapping[str, str]) -> list[Turn]:
    """Rename speakers in their labels and in the text of every turn.

    Args:
        turns: The conversation.
        aliases: The new name of each label. A numeric label is not replaced in the text, where it denotes a number.

    Returns:
        The renamed turns, without timestamps.
    """
    replacer = _LabelReplacer({label: alias for label, alias in aliases.items() if not label.isdigit()})
    return [Turn(aliases.get(turn.speaker, turn.speaker), replacer.replace_labels(turn.text)) for turn in turns]


class _LabelReplacer:
    """Looks labels up by hash. A regex alternation would take time proportional to the number of speakers."""

    def __init__(self, replacements: Mapping[str, str]) -> None:
        self._replacements = replacements
        labels = list(filter(None, replacements))
        self._label_lengths = sorted(set(map(len, labels)), reverse=True)
        initials = re.escape("".join(sorted({label[0] for label in labels})))
        self._start_pattern = re.compile(rf"(?<!\w)[{initials}]" if labels else "(?!)")

    def replace_labels(self, text: str) -> str:
        parts = []
        end = 0
        for match in self._start_pattern.finditer(text):
            if match.start() >= end and (label := self._match_label(text, match.start())):
                parts += [text[end : match.start()], self._replacements[label]]
                end = match.start() + len(label)
        return "".join([*parts, text[end:]])

    def _match_label(self, text: str, start: int) -> str | None:
        for length in self._label_lengths:
            end = start + length
            if not _WORD_CHARACTER_PATTERN.match(text, end) and text[start:end] in self._replacements:
                return text[start:end]
        return None
