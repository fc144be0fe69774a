"""Stemming, stop words and inverse document frequency."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

import snowballstemmer

STOP_WORDS = frozenset(
    """a about actually after again ah all already also although always am an and any anything anyway are around as at
    basically be because been before being bit both but by can can't cause could couldn't did didn't do does doesn't
    doing don't down each eh else even ever every for from get gets getting go goes going gonna got had haha has hasn't
    have haven't having he her here hers hey hi him his hm hmm how i if in into is isn't it its just kind know let like
    lol lot many may maybe me mean might mm more most much must my no nope nor not now of off oh ok okay on one only or
    other our out over pretty probably quite really right said say says see she should shouldn't so some something sort
    still stuff such sure than thank thanks that the their them then there these they thing things think thinks this
    those though through to too uh um up us very wanna want wants was wasn't way we well were what when where whether
    which while who why will with won't would wouldn't yeah yep yes yet you your yours""".split()  # noqa: SIM905
)
_WORD_PATTERN = re.compile(r"\d+(?:[.,:]\d+)*|[^\W\d_]+(?:['’][a-z]+)?")
_MAX_WORD_LENGTH = 64  # the stemmer's run time is quadratic in the length of a word


@lru_cache(2**16)
def stem_word(word: str) -> str:
    """Reduce a word to its stem, so that its inflected forms compare equal.

    Args:
        word: One word, in any case.

    Returns:
        The lowercase Snowball English stem.
    """
    stemmer = snowballstemmer.stemmer("english")  # stateful, so threads cannot share an instance
    return stemmer.stemWord(word[:_MAX_WORD_LENGTH].casefold())


@lru_cache(2**16)
def normalize_term(word: str) -> str:
    """Return the stem of `word`, a number without its commas, or an empty string for a stop word."""
    word = word.lower().replace("’", "'")
    base_form = word.partition("'")[0]
    if word[0].isdigit():
        return word.replace(",", "")
    if word in STOP_WORDS or base_form in STOP_WORDS or (len(base_form) < 2 and base_form.isascii()):
        return ""
    return stem_word(base_form)


def extract_content_words(text: str) -> list[str]:
    """Return the words of `text` that are not stop words, in their original spelling."""
    return [word for word in _WORD_PATTERN.findall(text) if normalize_term(word)]


def extract_terms(text: str) -> list[str]:
    """Extract the terms by which texts are compared.

    Args:
        text: English text.

    Returns:
        The stems and numbers of `text` in order, without stop words.
    """
    return list(filter(None, map(normalize_term, _WORD_PATTERN.findall(text))))


def compute_idf(passages: Iterable[Iterable[str]]) -> dict[str, float]:
    """Compute inverse document frequencies.

    Args:
        passages: The terms of each passage.

    Returns:
        The weight of each term, scaled so that a term of a single passage has weight 1.
    """
    term_sets = list(map(set, passages))
    passage_counts = Counter(term for term_set in term_sets for term in term_set)
    max_idf = math.log(1 + len(term_sets))
    return {term: math.log(1 + len(term_sets) / count) / max_idf for term, count in passage_counts.items()}
