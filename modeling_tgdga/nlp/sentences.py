"""Sentence splitting for English prose."""

import re
from collections.abc import Iterator, Sequence

_BOUNDARY_PATTERN = re.compile(r"(?:\.(?<!\.\.)[\"'”’)\]]*+(?= )|[.!?…][\"'”’)\]]*+(?= [^a-z]))")
_ABBREVIATION_PATTERN = re.compile(
    r"(?:^|[^\w'’])(?:[A-Z]|(?i:[a-z]\.[a-z]|mrs?|ms|dr|prof|rev|sr|jr|st|mt|ft|gen|col|maj|capt|lt|sgt|cpl|adm|det|"
    r"sens?|reps?|gov|supt|vs?|approx|dept|jan|feb|aug|sept?|oct|nov|dec))\.$"
)
# These abbreviations often end a sentence, so the case of the next word decides.
_AMBIGUOUS_ABBREVIATION_PATTERN = re.compile(r"(?i)\b(?:[ap]\.m|etc|inc|corp|co|ltd|no|calif|fla|mass|ill|ave|blvd)\.$")
_FINAL_PUNCTUATION_PATTERN = re.compile(r"[.!?…][\"'”’)\]]*$")
_CONTEXT_LENGTH = 12  # patterns that end in `$` search only this many characters, which keeps them linear
_MAX_PASSAGE_LENGTH = 450  # characters
# Up to 300 characters that end at a word boundary, or 300 characters of a longer word.
_FRAGMENT_PATTERN = re.compile(r"(?s)[^ ].{0,299}(?= |\Z)|[^ ]{300}")


def has_sentence_ending(text: str) -> bool:
    """Test for final punctuation.

    Args:
        text: Text without trailing whitespace.

    Returns:
        Whether `text` ends with `.`, `!`, `?` or an ellipsis, followed only by closing quotes or brackets.
    """
    return bool(_FINAL_PUNCTUATION_PATTERN.search(text[-_CONTEXT_LENGTH:]))


def split_sentences(paragraph: str) -> list[str]:
    """Split a paragraph into sentences.

    Args:
        paragraph: Text whose whitespace is normalized to single spaces.

    Returns:
        The sentences. Joining them with spaces restores `paragraph`.
    """
    sentences = []
    start = 0
    for match in _BOUNDARY_PATTERN.finditer(paragraph):
        end = match.end()
        suffix = paragraph[max(start, end - _CONTEXT_LENGTH) : end]
        if _AMBIGUOUS_ABBREVIATION_PATTERN.search(suffix):
            is_boundary = paragraph[end + 1 : end + 2].isupper()
        else:
            is_boundary = not _ABBREVIATION_PATTERN.search(suffix)
        if is_boundary:
            sentences.append(paragraph[start:end])
            start = end + 1
    return [*sentences, paragraph[start:]] if paragraph[start:] else sentences


def split_passages(paragraph: str) -> Iterator[str]:
    """Split a paragraph into self-contained passages of at most 450 characters.

    Args:
        paragraph: Text whose whitespace is normalized to single spaces.

    Returns:
        An iterator over substrings of `paragraph`: a sentence, the sentences of one quotation, or a fragment of a
        sentence that exceeds the limit.
    """
    sentences = split_sentences(paragraph)
    start = 0
    while start < len(sentences):
        end = _find_quotation_end(sentences, start)
        passage = " ".join(sentences[start:end])
        if len(passage) <= _MAX_PASSAGE_LENGTH:
            yield passage
        else:
            yield from _FRAGMENT_PATTERN.findall(passage)
        start = end


def _find_quotation_end(sentences: Sequence[str], start: int) -> int:
    """Return the index after the sentence that balances the quotes, or `start + 1` if none does within the limit."""
    quote_count = 0
    length = -1
    for index in range(start, len(sentences)):
        quote_count += sentences[index].count('"')
        length += len(sentences[index]) + 1
        if length > _MAX_PASSAGE_LENGTH:
            break
        if quote_count % 2 == 0:
            return index + 1
    return start + 1
