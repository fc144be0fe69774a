"""Detect and rewrite lists of names. Given many speakers, a model tends to start its summary by listing them."""

import re
from collections.abc import Iterator, Sequence

from ..nlp.terms import extract_terms

_ROLE_PATTERN = re.compile(
    r"(?:[A-Z][a-z]+ ){0,2}(?:Agent|Analyst|Caller|Candidate|Chair|Client|Customer|Designer|Developer|Director|Engineer"
    r"|Expert|Facilitator|Host|Interviewee|Interviewer|Manager|Moderator|Patient|Secretary|Student|Teacher|Treasurer)"
)
_DISCUSSION_VERB_PATTERN = re.compile(r"(?: (?:are|were))? (?:discuss|talk|argu|debat|meet|having a|trying to)")
_DETERMINER_PATTERN = re.compile(r"(?i)\b(?:the|an?|our|their|his|her|new) $")
_MID_SENTENCE_PATTERN = re.compile(r"[^.!?\s\"] $")
_LOOKBEHIND_LENGTH = 8  # characters, enough for the two patterns above
_CAPITALIZED_WORD = r"(?:Mrs?|Ms|Dr|Prof|[A-Z])\.(?= )|[^\W\d_a-z]\w*+(?:['’-](?!s\b)\w++)*+"
_CONJUNCTIONS = (" and ", ", and ", " or ", ", or ", " & ")
_CONNECTOR_WORDS = frozenset({"and", "or"})

_MIN_GROUP_SIZE = 3
_MIN_GROUP_FRACTION = 0.75  # of the speakers
_MAX_PREDICATE_FRACTION = 0.25  # of the words of a bare list of names

NameList = Sequence[re.Match[str]]


def normalize_speaker_mentions(text: str, speakers: Sequence[str]) -> str:
    """Remove duplicates from lists of `speakers`, replace a full list with "the group", and give roles an article.

    An incomplete list becomes "the group" only before a verb of discussion, so that no task changes its assignee.
    """
    label_pattern = "|".join(_escape_labels(text, speakers))
    if not label_pattern:
        return text
    replacements = []
    for names in _iterate_name_lists(text, label_pattern):
        is_coordinated = _get_conjunction(text, names) == " and " and not text.startswith("'", names[-1].end())
        for mention in [names] if is_coordinated else [[name] for name in names]:
            replacements.append((mention, _format_mention(text, mention, len(speakers))))
    return _replace_name_lists(text, replacements)


def is_name_list(text: str, speakers: Sequence[str] = ()) -> bool:
    """Return whether `text` lists names, has few other words, and has no other content word."""
    name_lists = [names for names in _find_name_lists(text, speakers) if len(names) > 1]
    remainder = _replace_name_lists(text, [(names, "") for names in name_lists])
    other_words = [word for word in re.findall(r"\w+", remainder) if word not in _CONNECTOR_WORDS]
    is_mostly_names = len(other_words) < _MAX_PREDICATE_FRACTION * len(text.split())
    return bool(name_lists) and is_mostly_names and not extract_terms(remainder)


def abbreviate_name_list(text: str, max_words: int, speakers: Sequence[str] = ()) -> str:
    """Shorten to "Ana and others" the first list of names that leaves too few of `max_words` for the predicate.

    That is a list that starts `text` and takes over half of `max_words`, or one that crosses the limit.
    """
    word_ends = [word.end() for word in re.finditer(r"\S+", text)]
    if not word_ends:
        return text
    limit_offset = word_ends[:max_words][-1]
    for names in _find_name_lists(text, speakers):
        start = names[0].start()
        end = names[-1].end()
        conjunction = _get_conjunction(text, names)
        is_long_subject = start == 0 and 2 * len(text[:end].split()) > max_words
        is_possessive = text.startswith(("'", "’"), end)
        if conjunction and not is_possessive and (is_long_subject or start < limit_offset <= end):
            # A first item that is not a speaker may be an adverbial, as in "Yesterday, Ana, Ben and Cleo".
            retained_count = 1 if names[0][0].removeprefix("The ").removeprefix("the ") in speakers else 2
            omitted_names = names[retained_count:]
            if sum(len(name[0].split()) for name in omitted_names) > 1:
                pronoun = "others" if len(omitted_names) > 1 else "another"
                return text[: names[retained_count - 1].end()] + conjunction.lstrip(",") + pronoun + text[end:]
    return text


def _escape_labels(text: str, speakers: Sequence[str]) -> list[str]:
    """Return a pattern for each label of `speakers` that occurs in `text`, longest first."""
    return list(map(re.escape, sorted((label for label in speakers if label in text), key=len, reverse=True)))


def _find_name_lists(text: str, speakers: Sequence[str]) -> Iterator[NameList]:
    """Yield the lists whose items are speaker labels or runs of capitalized words."""
    name_word = rf"(?:{'|'.join([*_escape_labels(text, speakers), _CAPITALIZED_WORD])})(?!\w)"
    return _iterate_name_lists(text, rf"(?:the )?{name_word}(?: {name_word})*+|others|another")


def _iterate_name_lists(text: str, name_pattern: str) -> Iterator[NameList]:
    """Yield each run of names that commas and at most one final conjunction join. A single name is a run."""
    names: list[re.Match[str]] = []
    for name in re.finditer(rf"(?<!\w)(?:{name_pattern})(?!\w)", text):
        if names:
            separator = text[names[-1].end() : name.start()]
            if _get_conjunction(text, names) or separator not in (", ", *_CONJUNCTIONS):
                yield names
                names = []
        names.append(name)
    if names:
        yield names


def _get_conjunction(text: str, names: NameList) -> str:
    """Return the conjunction before the last of `names`, with its spaces, or an empty string."""
    separator = text[names[-2].end() : names[-1].start()] if len(names) > 1 else ""
    return separator if separator in _CONJUNCTIONS else ""


def _format_mention(text: str, names: NameList, speaker_count: int) -> str:
    labels = list(dict.fromkeys(name[0] for name in names))
    min_fraction = _MIN_GROUP_FRACTION if _DISCUSSION_VERB_PATTERN.match(text, names[-1].end()) else 1
    if len(labels) >= max(_MIN_GROUP_SIZE, min_fraction * speaker_count):
        phrase = "the group"
    else:
        *first_items, last_item = (f"the {label}" if _ROLE_PATTERN.fullmatch(label) else label for label in labels)
        phrase = f"{', '.join(first_items)} and {last_item}" if first_items else last_item
    if phrase.startswith(labels[0]):
        return phrase
    start = names[0].start()
    preceding_text = text[max(start - _LOOKBEHIND_LENGTH, 0) : start]
    if _DETERMINER_PATTERN.search(preceding_text):
        return phrase.removeprefix("the ")
    return phrase if _MID_SENTENCE_PATTERN.search(preceding_text) else f"T{phrase[1:]}"


def _replace_name_lists(text: str, replacements: Sequence[tuple[NameList, str]]) -> str:
    parts = []
    offset = 0
    for names, replacement in replacements:
        parts += [text[offset : names[0].start()], replacement]
        offset = names[-1].end()
    return "".join(parts) + text[offset:]
