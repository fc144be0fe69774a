"""Estimate whether a string is the name of a speaker."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

MAX_NAME_CHARACTERS = 80
PROPER_NAME_SCORE = 1.0
HANDLE_SCORE = 0.6  # one lowercase word
_SHORT_PHRASE_SCORE = 0.3
_LONG_PHRASE_SCORE = 0.15

_CLAUSE_PATTERN = re.compile(
    r"\b(?:I\b(?=['’]| [a-z])|(?:[Ww]e|[Yy]ou|[Tt]hey|[Ss]?[Hh]e|[Ii]t|[Tt]his|[Tt]hat|[Tt]?[Hh]ere|[Ww]hat|[Ll]et)"
    r"(?:['’]| [a-z]))| (?:is|are|was|were|be|has|have|had|will|can|said|says|wrote|it|this|that|these|you|me|us|we"
    r"|things?|questions?|problem|example|though|follows|following|too|again)\b(?![-.]\w)"
)
_ENGLISH_PATTERN = re.compile(r"(?i:\b(?:the|and|are|will|with|you|it|that|this|from|have|not|please)\b)|\bI['’]")
# Words that often start a line or precede a colon or a time, and are not also common first names.
_NON_NAME_WORDS = frozenset(
    """about actually after again agreed also and anyway around at awesome before btw but by bye cheers cool done
    exactly except fine finally first from good great haha hello hey hi however idea if important lol maybe meet nice no
    nope not now ok okay option or perfect plan please plus problem question remember right second sorry step sure thank
    thanks then third till tip today tomorrow tonight total until warning well yeah yep yes""".split()  # noqa: SIM905
)
_PARTICLES = frozenset(
    """al and bin binti da das de del della den der des di dos du el for from ibn la las le los of te ten ter the und
    van von y zu""".split()  # noqa: SIM905
)
_INVALID_NAME_PATTERN = re.compile(
    r"[:：?!;。？！，…=]|//|[,-]$|^[\[<({].*[\]>)}] \S|[^\W\dA-Z]\.$(?<![JS]r\.)(?<!Inc\.)(?<!Ltd\.)"
)
_QUALIFIER_PATTERN = re.compile(r"(?<=.) ?(?:\([^()]*+\)|\[[^\[\]]*+\]|<[^<>]*+>|\| .*)")
_PHONE_NUMBER_PATTERN = re.compile(r"\+?\d[\d ()\-‑]{5,}")
_WORD_PATTERN = re.compile(r"[^\W_]\S*+")
_LOWERCASE_WORD_START_PATTERN = re.compile(r"\s(?=[a-zß-ÿа-я])")
_MAX_UNSPACED_NAME_CHARACTERS = 8
_UNSPACED_SCRIPT_PATTERN = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]")


def is_clause(text: str) -> bool:
    """Return whether `text` has an English pronoun or auxiliary verb, which names and titles do not have."""
    return bool(_CLAUSE_PATTERN.search(text))


def is_english(text: str) -> bool:
    """Return whether `text` has a frequent English word that other languages lack."""
    return bool(_ENGLISH_PATTERN.search(text))


def is_common_word(name: str) -> bool:
    """Return whether `name` starts with a word such as `Thanks` or `Maybe`, and is not a longer proper name."""
    first_word, _, remainder = name.partition(" ")
    is_proper_name = remainder.istitle() and (" " in remainder or first_word == "Meet")
    return first_word.lower().rstrip(".,") in _NON_NAME_WORDS and not is_proper_name


@lru_cache(2**12)
def score_name(name: str) -> float:
    """Score the spelling of a possible speaker name.

    Args:
        name: A normalized string of at most `MAX_NAME_CHARACTERS` characters.

    Returns:
        From `PROPER_NAME_SCORE` for capitalized words or a phone number, to 0 for a sentence or a number.
    """
    if _PHONE_NUMBER_PATTERN.fullmatch(name):
        return PROPER_NAME_SCORE
    name = _QUALIFIER_PATTERN.sub("", name)  # pronouns, a company or an address
    words = _WORD_PATTERN.findall(name)
    if _INVALID_NAME_PATTERN.search(name) or name.count('"') % 2 or is_clause(name):
        return 0
    if not any(map(str.isalpha, name)):
        return _SHORT_PHRASE_SCORE if len(name.split()) == 1 and (name.isdecimal() or not name.isascii()) else 0
    if len(_UNSPACED_SCRIPT_PATTERN.findall(name)) > _MAX_UNSPACED_NAME_CHARACTERS:
        return _LONG_PHRASE_SCORE
    lowercase_words = [word for word in words if word.islower() and word[0].isalpha()]
    is_capitalized = _PARTICLES.issuperset(lowercase_words) and not words[-1].islower()
    if is_capitalized and len(words) <= 9:
        return _LONG_PHRASE_SCORE if is_common_word(name) else PROPER_NAME_SCORE
    if len(words) <= 2 and not is_common_word(name) and (len(words) == 1 or words[1].isdecimal()):
        return HANDLE_SCORE
    return (
        _SHORT_PHRASE_SCORE if len(words) <= 3 and not is_common_word(name) else _LONG_PHRASE_SCORE * (len(words) <= 5)
    )


def is_proper_name(text: str) -> bool:
    """Return whether `text` is a few capitalized words, or a phone number."""
    return len(text) <= MAX_NAME_CHARACTERS and score_name(text) == PROPER_NAME_SCORE


def find_shared_suffix(labels: Sequence[str]) -> str:
    """Return the lowercase words that follow different names in most of `labels`, such as ` commented on`."""
    suffixes = [
        (label[match.start() :], label[: match.start()])
        for label in labels
        for match in _LOWERCASE_WORD_START_PATTERN.finditer(label, 0, MAX_NAME_CHARACTERS)
        if score_name(label[: match.start()]) >= HANDLE_SCORE
    ]
    counts = Counter(suffix for suffix, _ in suffixes)
    name_counts = Counter(suffix for suffix, _ in set(suffixes))
    shared_suffixes = (
        suffix for suffix, count in counts.items() if 2 * count > len(labels) and name_counts[suffix] > 1
    )
    return max(shared_suffixes, key=len, default="")


def compute_name_weight(name: str, occurrence_count: int) -> float:
    """Return the evidence, from 0 to 1, that one of `occurrence_count` occurrences of `name` labels a speaker."""
    score = score_name(name)
    if occurrence_count < 2:
        return 0.6 * score
    return max(score, 0.3 if is_common_word(name) else 0.8) if score else 0
