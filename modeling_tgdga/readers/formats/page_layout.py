"""Rebuild paragraphs from the positioned lines of printed pages."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_EDGE_LINE_COUNT = 3
_MAX_RUNNING_LINE_CHARACTERS = 250
_PARAGRAPH_SPACING = 1.2  # relative to the usual line spacing
_MAX_LINE_SPACING = 2.6  # relative to the font size; double spacing is about 2.3
_MIN_FULL_LINE_CHARACTERS = 28
_MIN_LINE_FILL = 0.8
_NUMBER_PATTERN = re.compile(r"(?<![\d:.,])\d{1,4}(?![\d:]|[.,]\d)")
_PAGE_NUMBER_PATTERN = re.compile(r"(?i)[-–— ]*+(?:page |p\. ?)?(\d{1,4})(?: ?(?:of|/) ?\d{1,4})?[-–— ]*+")
_PAGE_LABEL_PATTERN = re.compile(r"(?:^- |Page )(\d{1,4}) (?:- |of \d)")
_LIST_ITEM_PATTERN = re.compile(r"[•◦▪■●○‣]|[-*>] |\(?(?:\d{1,2}|[a-z])[.)] ")
_CLOCK = r"[\[(]?\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d++)?(?: ?[AP]M)?[\])]?"
_NAME = r"[A-ZÀ-Þ][\w.,'’-]*+(?: [A-ZÀ-Þ\d(][\w.,'’()-]*+){0,4}"
# A speaker label, a header field or a time, which starts a line of a transcript or an email.
_LABEL_PATTERN = re.compile(rf"{_NAME}(?::(?!\d)| ++{_CLOCK}(?::|$))|{_CLOCK}(?:$| ++(?:-->|{_NAME}:))|\[\d")
_SENTENCE_END_PATTERN = re.compile(r"[.!?:…][\"'”’)]?$")
_HYPHENATED_END_PATTERN = re.compile(r"(?<![^\W\d])([^\W\d]++)[-\u00ad\u2010]$")
_WORD_PATTERN = re.compile(r"\w++(?:-\w++)*+")
_COMPOUND_PREFIXES = frozenset("well self non long short high low full part follow third one two".split())  # noqa: SIM905


class PageLine(NamedTuple):
    """One line of a page.

    Args:
        text: Its text.
        baseline: Its vertical position in points, which increases towards the top.
        font_size: Its font size in points.
        is_in_margin: Whether it is near the top or the bottom of the page.
    """

    text: str
    baseline: float
    font_size: float
    is_in_margin: bool


def join_page_lines(pages: Sequence[Sequence[PageLine]], is_transcript: bool) -> list[str]:
    """Remove running headers, footers and page numbers, and join wrapped lines across columns and pages.

    Args:
        pages: The lines of each page, in reading order.
        is_transcript: Whether a line stays separate if it could start a turn in any layout.

    Returns:
        The paragraphs, with an empty one for each vertical gap. Headings, list items and table rows are paragraphs.
    """
    lines = list(_iterate_body_lines(pages))
    words = set(_WORD_PATTERN.findall(" ".join(line.text.lower() for line in lines if "-" not in line.text[-1:])))
    label_counts = Counter(_get_label(line.text) for line in lines)
    first_word_counts = Counter(line.text.partition(" ")[0] for line in lines)
    page_width = max((len(line.text) for line in lines), default=0)
    paragraphs: list[list[str]] = []
    for block in _split_blocks(lines):
        lengths = [len(line.text) for line in block]
        is_list = not any(_SENTENCE_END_PATTERN.search(line.text[-2:]) for line in block)  # its bullets are drawings
        paragraphs += [[], [block[0].text]]
        for index, (previous_line, line) in enumerate(itertools.pairwise(block)):
            width = page_width if is_list else max(lengths[max(0, index - 3) : index + 5])
            label = _get_label(line.text)
            is_turn = bool(label) and label_counts[label] > 1
            if is_transcript and not line.text[0].islower():
                is_turn |= not line.text[0].isalpha() or first_word_counts[line.text.partition(" ")[0]] > 1
                is_turn |= bool(_SENTENCE_END_PATTERN.search(previous_line.text[-2:]))
            if not is_turn and _is_wrapped(previous_line.text, line.text, width):
                paragraphs[-1][-1] = _prepare_line_end(previous_line.text, line.text, words)
                paragraphs[-1].append(line.text)
            else:
                paragraphs.append([line.text])
    return ["".join(paragraph) for paragraph in paragraphs[1:]]


def _iterate_body_lines(pages: Sequence[Sequence[PageLine]]) -> Iterator[PageLine]:
    """Skip the outermost lines that recur at the same height, unchanged or with a number that follows the page's."""
    orders = [sorted(range(len(page)), key=lambda index: page[index].baseline) for page in pages]
    page_counts: Counter[object] = Counter()
    interior_counts: Counter[str] = Counter()
    for page_index, (page, order) in enumerate(zip(pages, orders, strict=True)):
        edge_indices = order[:_EDGE_LINE_COUNT] + order[-_EDGE_LINE_COUNT:]
        page_counts.update({key for index in edge_indices for key in _list_keys(page[index], page_index)})
        interior_counts.update(page[index].text for index in order[_EDGE_LINE_COUNT:-_EDGE_LINE_COUNT])
    min_page_count = 2 if len(pages) <= 5 else 3  # the first page may differ, and odd pages from even ones
    for page_index, (page, order) in enumerate(zip(pages, orders, strict=True)):
        running_indices: set[int] = set()
        for edge_order in (order, order[::-1]):
            candidate_indices = []
            for index, inner_index in itertools.islice(itertools.pairwise(edge_order), _EDGE_LINE_COUNT):
                line = page[index]
                counts = [page_counts[key] for key in _list_keys(line, page_index)] or [0]
                is_recurring = counts[0] >= min_page_count or max(counts[1:], default=0) >= 2
                is_page_number = _find_page_number(line) == page_index + 1
                if not (is_page_number or (is_recurring and interior_counts[line.text] < 2)):
                    break
                candidate_indices.append(index)
                inner_line = page[inner_index]
                is_separate = abs(line.baseline - inner_line.baseline) > 1.7 * line.font_size
                if is_separate or line.font_size < 0.95 * inner_line.font_size:
                    running_indices.update(candidate_indices)
        yield from (line for index, line in enumerate(page) if index not in running_indices and line.text.strip())


def _find_page_number(line: PageLine) -> int | None:
    match = _PAGE_NUMBER_PATTERN.fullmatch(line.text) or (line.is_in_margin and _PAGE_LABEL_PATTERN.search(line.text))
    return int(match[1]) if match and len(line.text) <= _MAX_RUNNING_LINE_CHARACTERS else None


def _list_keys(line: PageLine, page_index: int) -> list[object]:
    """Return the line's text, and then one key for each number in it that could be the page number."""
    text = line.text
    if len(text) > _MAX_RUNNING_LINE_CHARACTERS or not (line.is_in_margin or _PAGE_NUMBER_PATTERN.fullmatch(text)):
        return []
    numbered_texts = (
        (text[: match.start()], int(match[0]) - page_index, text[match.end() :])
        for match in _NUMBER_PATTERN.finditer(text)
    )
    return [(round(line.baseline), key) for key in (text, *numbered_texts)]


def _split_blocks(lines: Sequence[PageLine]) -> Iterator[list[PageLine]]:
    """Split at vertical gaps and at changes of the font size. A move upwards starts a column or a page."""
    pairs = list(itertools.pairwise(lines))
    spacings = [(upper.baseline - lower.baseline) / lower.font_size for upper, lower in pairs]
    # A line that starts in lowercase is wrapped, so its spacing has no paragraph gap.
    wrapped_spacings = sorted(
        spacing
        for spacing, (_, lower) in zip(spacings, pairs, strict=True)
        if 0.8 < spacing < _MAX_LINE_SPACING and lower.text[0].islower()
    )
    line_spacing = wrapped_spacings[len(wrapped_spacings) // 2] if wrapped_spacings else 1.3
    block = list(lines[:1])
    for spacing, (upper, lower) in zip(spacings, pairs, strict=True):
        is_resized = abs(upper.font_size - lower.font_size) > 0.12 * upper.font_size
        is_mid_sentence = lower.text[0].islower() and not _SENTENCE_END_PATTERN.search(upper.text[-2:])
        max_spacing = _MAX_LINE_SPACING if is_mid_sentence else _PARAGRAPH_SPACING * line_spacing
        if (is_resized and not is_mid_sentence) or spacing > max_spacing:
            yield block
            block = []
        block.append(lower)
    if block:
        yield block


def _get_label(text: str) -> str:
    """Return up to three words that are alone or before a separator. If they recur, they may be a lowercase name."""
    label = re.split(r": | [-–—] ", text[:60], maxsplit=1)[0]
    return label if label.count(" ") < 3 and not _SENTENCE_END_PATTERN.search(label[-2:]) else ""


def _is_wrapped(previous_text: str, text: str, width: int) -> bool:
    if _LIST_ITEM_PATTERN.match(text) or _LABEL_PATTERN.match(text) or _LABEL_PATTERN.fullmatch(previous_text):
        return False
    length_with_next_word = len(previous_text) + 1 + len(text.partition(" ")[0])
    if length_with_next_word < _MIN_FULL_LINE_CHARACTERS:
        return False
    ends_sentence = _SENTENCE_END_PATTERN.search(previous_text[-2:])
    if text[0].islower() and not ends_sentence:
        return True
    # A short line after a complete sentence may be a heading or a speaker's name.
    is_heading = len(text) < width / 2 and not _SENTENCE_END_PATTERN.search(text[-2:])
    if is_heading and ends_sentence:
        return False
    return length_with_next_word >= _MIN_LINE_FILL * width and not _is_table_row(previous_text)


def _is_table_row(text: str) -> bool:
    """Return whether fewer than a third of the words are lowercase, which is rare in prose."""
    words = text.split()
    return 3 * sum(word.islower() for word in words) < len(words) and not (text.isupper() or text.endswith(","))


def _prepare_line_end(text: str, next_text: str, words: set[str]) -> str:
    """End `text` with a space or a compound's hyphen, or remove the hyphen that the typesetter added."""
    match = _HYPHENATED_END_PATTERN.search(text)
    if match is None:
        return text if text[-1] == "-" and text[-2:-1].isdigit() else f"{text} "
    first_part = match[1].lower()
    second_part = re.split(r"\W", next_text, maxsplit=1)[0]
    is_compound = (
        not second_part.islower()
        or f"{first_part}-{second_part}" in words
        or first_part in _COMPOUND_PREFIXES
        or (first_part in words and len(first_part) > 3)
    )
    is_split_word = text.endswith("\u00ad") or first_part + second_part in words or not is_compound
    return text[:-1] if is_split_word else text
