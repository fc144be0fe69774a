"""Parse knowledge triples, and select those that are related to a text."""

import io
import re
import reprlib
from itertools import pairwise
from pathlib import Path

from ..errors import InputError
from ..nlp.normalization import normalize_for_model
from ..nlp.terms import stem_word
from ..schema.cluster import Triple
from .delimited import iterate_records
from .files import read_text
from .limits import MAX_CLUSTER_CHARACTERS

MAX_TRIPLE_CHARACTERS = 500
_WORD_PATTERN = re.compile(r"[^\W_]+")
_ARTICLE_PATTERN = re.compile(r"(?i)^(?:the|an?) ")
# A capitalized word on its own. One that follows "the", as in "the Court", is not a surname.
_SINGLE_NAME_PATTERN = re.compile(r'(?m)(?:^|[a-z,.;:"] |")(?<!\b[Tt]he )([A-Z][a-z]++)\b(?! [A-Z])')
_FULL_NAME_PATTERN = re.compile(r"[A-Z][a-z]++ (?P<surname>[A-Z][a-z]++)")
_PRECEDED_SURNAME_PATTERN = re.compile(r"\b[A-Z][a-z]{3,}+ ([A-Z][a-z]++)")


def parse_triple(value: object, number: int) -> Triple:
    """Validate and normalize one triple.

    Args:
        value: A list or tuple of subject, relation and object.
        number: The 1-based position of the triple, for error messages.

    Returns:
        The normalized triple, with spaces for the underscores of its relation.

    Raises:
        InputError: If `value` is not three strings that contain words, or is too long.
    """
    if not (
        isinstance(value, list | tuple)
        and len(value) == 3
        and all(isinstance(part, str) and _WORD_PATTERN.search(part) for part in value)
    ):
        raise InputError(
            f"Triple {number} is {reprlib.repr(value):.80}; write it as ['Oslo', 'is the capital of', 'Norway']."
        )
    triple = Triple(*map(normalize_for_model, (value[0], value[1].replace("_", " "), value[2])))
    if len(str(triple)) > MAX_TRIPLE_CHARACTERS:
        raise InputError(f"Triple {number} is longer than {MAX_TRIPLE_CHARACTERS} characters; pass it as a document.")
    return triple


def read_triples(path: Path) -> list[list[str]]:
    """Read triples from a tab-separated file.

    Args:
        path: A file with a subject, a relation and an object on each line. An optional header names the columns.

    Returns:
        The three strings of each triple.

    Raises:
        InputError: If a line is not a triple, or the file is empty, binary or too long.
    """
    triples = []
    header: list[str] = []
    for line_number, line in enumerate(io.StringIO(read_text(path, MAX_CLUSTER_CHARACTERS)), 1):
        # Each line is a record of its own, so that an unclosed quote cannot absorb the following triples.
        (record,) = iterate_records([line], "\t", strict=False)
        if isinstance(record, InputError):
            raise record
        cells = [cell.strip() for cell in record]
        names = [cell.lower().replace("predicate", "relation") for cell in cells]
        if set(Triple._fields) <= set(names):
            header = names
        elif any(cells):
            named_cells = dict(zip(header, cells, strict=False))
            triple = [named_cells.get(name, "") for name in Triple._fields] if header else list(filter(None, cells))
            if len(triple) != 3 or not all(triple):
                raise InputError(
                    f"{path}, line {line_number}: expected a subject, a relation and an object, separated by tabs."
                )
            triples.append(triple)
    if not triples:
        raise InputError(f"{path} contains no triples.")
    return triples


class MentionIndex:
    """The words, bigrams and surnames of a text, so that testing a triple does not scan the text.

    Args:
        text: The normalized documents and query.
    """

    def __init__(self, text: str) -> None:
        words = _WORD_PATTERN.findall(text)
        stems = list(map(stem_word, words))
        self.ngrams = {*zip(stems), *pairwise(stems)}
        self.words = set(words)
        # A surname that also occurs after a first name refers to that person, who may not be the triple's subject.
        self.surnames = set(_SINGLE_NAME_PATTERN.findall(text)) - set(_PRECEDED_SURNAME_PATTERN.findall(text))

    def is_related(self, triple: Triple) -> bool:
        """Return whether the text mentions the subject of `triple`, its surname, or an object that is a name."""
        full_name = _FULL_NAME_PATTERN.fullmatch(triple.subject)
        has_surname = full_name is not None and full_name["surname"] in self.surnames
        return has_surname or self._has_phrase(triple.subject) or self._has_name(triple.object)

    def _has_name(self, name: str) -> bool:
        """A one-word name must also match in spelling and case: `Times` is not `time`."""
        words = _split_phrase(name)
        matches_spelling = len(words) != 1 or not self.words.isdisjoint((words[0], words[0].upper()))
        return name != name.lower() and matches_spelling and self._has_phrase(name)

    def _has_phrase(self, phrase: str) -> bool:
        stems = list(map(stem_word, _split_phrase(phrase)))
        return self.ngrams.issuperset(pairwise(stems) if len(stems) > 1 else zip(stems))


def _split_phrase(phrase: str) -> list[str]:
    return _WORD_PATTERN.findall(_ARTICLE_PATTERN.sub("", phrase))
