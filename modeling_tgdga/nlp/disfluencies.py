"""Removal of fillers and transcription markup from speech."""

import re

from ..schema.conversation import Turn

# "{cough}", "um" and "er", but not the acronyms "UM" and "ER" or the answer "uh-huh".
_FILLER_PATTERN = re.compile(r"(?i)\{\w+\}|\b(?:u+[hm]+|erm?)\b(?-i:(?<![A-Z]{2}))(?!-)(?: ?,)?")
# The spaces that a tokenizer inserts, as in "is n't it ?" and "gon na".
_TOKENIZATION_SPACE_PATTERN = re.compile(r" (?=[,.?!](?: |$)|'(?:s|re|ll|ve|d|m)\b|n't\b)|(?<=\b[GgWw][oa]n) (?=na\b)")
_SPELLED_ACRONYM_PATTERN = re.compile(r"\b(?:[A-Z] ?_){2,}+(?=s?\b|\W|$)")  # "L_C_D_"
# Punctuation that remains where a filler was removed.
_REDUNDANT_COMMA_PATTERN = re.compile(r",++(?=[.?!])|(?<=,),+")
_LEADING_PUNCTUATION_PATTERN = re.compile(r"\A[,.]+(?: |$)")


def remove_disfluencies(turn: Turn) -> Turn:
    """Convert transcribed speech to written form.

    Args:
        turn: A turn of a transcript.

    Returns:
        The turn without fillers, noise markers and tokenization spaces. Its text may be empty.
    """
    text = " ".join(_FILLER_PATTERN.sub("", turn.text).split())
    text = _TOKENIZATION_SPACE_PATTERN.sub("", text)
    text = _REDUNDANT_COMMA_PATTERN.sub("", text)
    text = _SPELLED_ACRONYM_PATTERN.sub(lambda match: match[0].replace(" ", "").replace("_", ""), text)
    return turn._replace(text=_LEADING_PUNCTUATION_PATTERN.sub("", text))
