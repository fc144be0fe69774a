"""Split the text of one document into normalized sentences with source offsets."""

import itertools
import re
from collections.abc import Iterator, Sequence

from ..nlp.normalization import INVISIBLE_PATTERN, normalize_for_model, normalize_text
from ..nlp.sentences import split_passages
from ..schema.cluster import Document, Sentence
from ..schema.conversation import Turn
from .formats.speaker_lines import parse_speaker_line
from .limits import MAX_CLUSTER_CHARACTERS, check_length

_MAX_WRAP_WIDTH = 130
_MIN_WRAPPED_LINE_FILL = 0.8
_MIN_LABELLED_LINE_FRACTION = 0.8
_LIST_MARKER_PATTERN = re.compile(r"[-*•#]++ |\d++[.)] ")
_ALPHANUMERIC_PATTERN = re.compile(r"[^\W_]")
_TOKEN_PATTERN = re.compile(r"\S+")


def has_word(text: str) -> bool:
    """Return whether `text` contains a letter or a digit."""
    return bool(_ALPHANUMERIC_PATTERN.search(text))


def parse_document(text: str) -> Document:
    """Split a document into sentences.

    Args:
        text: The unnormalized document.

    Returns:
        The sentences that contain a word. In prose, repeated sentences are removed. In a transcript, every sentence is
        prefixed with its speaker, because the model may select it without its neighbors.

    Raises:
        InputError: If `text` contains an unpaired surrogate, or the speaker prefixes make it too long.
    """
    lines = [normalize_for_model(line) for line in text.splitlines()]
    nonempty_lines = list(filter(None, lines))
    turns = [parse_speaker_line(line) for line in nonempty_lines]
    speakers = [turn.speaker for turn in turns if turn]
    cursor = _SourceCursor(text)
    if len(speakers) > _MIN_LABELLED_LINE_FRACTION * len(turns) and len(speakers) >= 2 * len(set(speakers)):
        return tuple(_split_transcript(nonempty_lines, turns, cursor))
    sentences = (
        Sentence(passage, *cursor.advance_over(passage))
        for paragraph in _unwrap_paragraphs(lines)
        for passage in split_passages(paragraph)
    )
    return tuple(dict.fromkeys(filter(has_word, sentences)))


class _SourceCursor:
    """Maps consecutive slices of the normalized text to offsets in the source.

    Normalization keeps the order of the non-space characters, so one pass over the source tokens aligns both texts.
    """

    def __init__(self, source: str) -> None:
        masked_source = INVISIBLE_PATTERN.sub(lambda match: " " * len(match[0]), source)
        self.tokens = _TOKEN_PATTERN.finditer(masked_source)
        self.offset = 0
        self.token_end = 0
        self.remaining_count = 0  # normalized characters of the current token that are not consumed yet

    def advance_over(self, text: str) -> tuple[int, int]:
        """Consume the non-space characters of `text`, and return their start and end offsets."""
        character_count = len(text) - text.count(" ")
        if not self.remaining_count:
            self._load_token()
        start = self.offset
        while character_count > self.remaining_count:
            character_count -= self.remaining_count
            if not self._load_token():
                return start, self.token_end
        self.remaining_count -= character_count
        # A slice ends inside a token only after a label without a space, or where an overlong word was split.
        self.offset = self.offset + character_count if self.remaining_count else self.token_end
        return start, self.offset

    def _load_token(self) -> bool:
        token = next(self.tokens, None)
        if token is None:
            return False
        self.offset, self.token_end = token.span()
        self.remaining_count = len(token[0] if token[0].isascii() else normalize_text(token[0]))
        return True


def _split_transcript(lines: Sequence[str], turns: Sequence[Turn | None], cursor: _SourceCursor) -> Iterator[Sentence]:
    """Prefix each sentence with its speaker. The span of a line's first sentence includes the label."""
    character_count = 0
    for line, turn in zip(lines, turns, strict=True):
        prefix = f"{turn.speaker}: " if turn else ""
        utterance = turn.text if turn else line
        line_start, _ = cursor.advance_over(line[: len(line) - len(utterance)])
        for index, passage in enumerate(split_passages(utterance)):
            start, end = cursor.advance_over(passage)
            character_count += len(prefix) + len(passage)
            check_length(character_count, 2 * MAX_CLUSTER_CHARACTERS, "The transcript, with a label on each sentence,")
            if has_word(passage):
                yield Sentence(prefix + passage, start if index else line_start, end)


def _unwrap_paragraphs(lines: Sequence[str]) -> Iterator[str]:
    """Join hard-wrapped lines. A heading or a list item remains a separate paragraph."""
    width = max(map(len, lines), default=0)
    paragraph: list[str] = []
    for line, next_line in itertools.pairwise([*lines, ""]):
        if line:
            paragraph.append(line)
        length_with_next_word = len(line) + len(next_line.partition(" ")[0])
        is_full = width <= _MAX_WRAP_WIDTH and length_with_next_word >= _MIN_WRAPPED_LINE_FILL * width
        is_continued = next_line and not _LIST_MARKER_PATTERN.match(next_line) and (is_full or next_line[0].islower())
        if paragraph and not is_continued:
            yield " ".join(paragraph)
            paragraph = []
