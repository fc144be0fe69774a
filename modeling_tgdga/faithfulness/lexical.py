"""Detection of the names and numbers in a summary that its source does not contain."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterator
from typing import Literal

MatchMode = Literal["exact", "prefix"]

TERM_PATTERN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")
# The terms that each match mode reads from a source, and those that it checks in a summary.
_SOURCE_TERM_PATTERNS = {"exact": TERM_PATTERN, "prefix": re.compile(r"\d+|[^\W\d_]+")}
_SUMMARY_TERM_PATTERNS = {"exact": TERM_PATTERN, "prefix": re.compile(r"\d+|(?<=[a-z,] )[A-Z][a-z]{2,}")}
_SENTENCE_START_PATTERN = re.compile(r"(?:^|(?<![A-Z])(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bMrs)[.!?:;]\W*|\s[\"'(]+)\s*$")
_CONTEXT_LENGTH = 12  # the characters before a term that decide whether it starts a sentence
_NAME_PREFIX_LENGTH = 3

_ZERO_TO_TWELVE = "zero one two three four five six seven eight nine ten eleven twelve"
_TEENS = "thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SMALL_NUMBER_WORDS = {word: str(value) for value, word in enumerate(_ZERO_TO_TWELVE.split())}
_NUMBER_WORDS = {
    **{word: digits for word, digits in _SMALL_NUMBER_WORDS.items() if word != "one"},  # "one" is also a pronoun
    **{word: str(value) for value, word in enumerate(_TEENS.split(), 13)},
    **{word: str(10 * value) for value, word in enumerate(_TENS.split(), 2)},
    **{"hundred": "100", "thousand": "1000", "million": "1000000", "billion": "1000000000"},
}


def is_name_or_number(term: str) -> bool:
    """Test whether a term needs support.

    Args:
        term: A match of `TERM_PATTERN`.

    Returns:
        Whether `term` has a capital letter, or is a number in digits or words.
    """
    return (term != term.lower() and term != "I") or term[0].isdigit() or term in _NUMBER_WORDS


def is_sentence_start(preceding_text: str) -> bool:
    """Test whether the next word is capitalized even if it is not a name.

    Args:
        preceding_text: The text before the word.

    Returns:
        Whether the word starts a sentence, a clause after a colon, or a quotation.
    """
    return bool(_SENTENCE_START_PATTERN.search(preceding_text[-_CONTEXT_LENGTH:]))


class LexicalSupportChecker:
    """Checks names and numbers against one source.

    Args:
        source: The text that a summary is based on.
        common_words: The lowercase words that are rarely names. Only `match_mode="exact"` uses them.
        match_mode: With `"exact"`, for generated text, a number must occur complete (`25,000` does not support `25`),
            and a capitalized word must occur in any case. A common word may start a sentence, but elsewhere needs its
            capital in the source: `times` does not support `Times`.
            With `"prefix"`, for reference summaries, three equal initial letters match (`Mon` supports `Monday`, and
            `Kate` supports `Katie`), each run of digits is matched separately, and sentence starts are not checked.
    """

    def __init__(self, source: str, common_words: Container[str] = (), match_mode: MatchMode = "exact") -> None:
        self._common_words = common_words
        self._match_mode = match_mode
        self._source_terms = set(_SOURCE_TERM_PATTERNS[match_mode].findall(source))
        self._source_keys = set(map(self._compute_key, self._source_terms))
        if match_mode == "prefix":
            words = set(map(str.lower, self._source_terms))
            self._source_keys.update(digits for word, digits in _SMALL_NUMBER_WORDS.items() if word in words)
            self._source_keys.add("0")  # the minutes of "7:00" are not a claim
        self._sorted_keys = sorted(self._source_keys)

    def supports_term(self, term: str, starts_sentence: bool = False) -> bool:
        """Check a complete term.

        Args:
            term: A word or number.
            starts_sentence: Whether `term` is the first word of its sentence.

        Returns:
            Whether the source supports `term`, or `term` needs no support.
        """
        if not is_name_or_number(term) or term in self._source_terms:
            return True
        key = self._compute_key(term)
        if self._match_mode == "exact":
            if key in _NUMBER_WORDS:
                return key in self._source_keys or _NUMBER_WORDS[key] in self._source_keys
            if key in self._common_words:
                return (starts_sentence and term[1:] == key[1:]) or term.upper() in self._source_terms
        return key in self._source_keys

    def supports_prefix(self, prefix: str, starts_sentence: bool = False) -> bool:
        """Check an incomplete term, as decoding produces it.

        Args:
            prefix: The start of a word or number.
            starts_sentence: Whether `prefix` starts its sentence.

        Returns:
            Whether `prefix` is supported, or can be continued to a supported term.
        """
        prefix_key = self._compute_key(prefix)
        return self.supports_term(prefix, starts_sentence) or any(
            self.supports_term(prefix + key[len(prefix_key) :], starts_sentence) or key not in self._common_words
            for key in self._iterate_completions(prefix_key)
        )

    def find_unsupported_terms(self, summary: str) -> list[str]:
        """Check all names and numbers of a summary.

        Args:
            summary: A summary, or one of its sentences.

        Returns:
            The terms that the source does not support, in order.
        """
        unsupported_terms = []
        for match in _SUMMARY_TERM_PATTERNS[self._match_mode].finditer(summary):
            preceding_text = summary[max(match.start() - _CONTEXT_LENGTH, 0) : match.start()]
            if not self.supports_term(match[0], is_sentence_start(preceding_text)):
                unsupported_terms.append(match[0])
        return unsupported_terms

    def _compute_key(self, term: str) -> str:
        """Return the normalized form in which the match mode compares terms."""
        if self._match_mode == "exact":
            return term.lower().replace(",", "")
        return (term.lstrip("0") or "0") if term.isdecimal() else term.lower()[:_NAME_PREFIX_LENGTH]

    def _iterate_completions(self, prefix_key: str) -> Iterator[str]:
        """Yield the source keys that start with `prefix_key` and are longer."""
        index = bisect_left(self._sorted_keys, prefix_key)
        while index < len(self._sorted_keys) and self._sorted_keys[index].startswith(prefix_key):
            if self._sorted_keys[index] != prefix_key:
                yield self._sorted_keys[index]
            index += 1
