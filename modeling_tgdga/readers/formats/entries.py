"""Assemble a transcript from the turns and omissions that the parser of a structured format yields."""

import itertools
import re
from collections.abc import Iterable, Sequence

from ...nlp.normalization import normalize_text
from ...nlp.sentences import has_sentence_ending
from ...schema.conversation import Turn
from ..limits import MAX_CONVERSATION_CHARACTERS, check_length
from ..message_fields import is_majority, is_name
from ..message_values import parse_standard_time
from .transcript import Omission, OmissionReason, Transcript

Entry = Turn | Omission
FORWARDED_SPEAKER = "Forwarded message"  # the label of a forwarded message whose author is unknown
_LABEL_PATTERN = re.compile(r"\[?([^:\[\]]{1,80}+)\]?: (.+)")


def build_entry(speaker: str, text: str, time: str, has_attachment: bool = False) -> Entry:
    """Return a normalized turn, or an omission if `text` is blank.

    Raises:
        InputError: If `speaker` or `text` contains an unpaired surrogate.
    """
    if text := normalize_text(text):
        return Turn(normalize_text(speaker), text, time)
    return Omission(OmissionReason.ATTACHMENT if has_attachment else OmissionReason.EMPTY_MESSAGE)


def join_passages(texts: Iterable[str]) -> str:
    """Join the non-blank parts of a message, such as a title and a body, and end all but the last as a sentence."""
    *passages, last_passage = [text.strip() for text in texts if text.strip()] or [""]
    sentences = (text if has_sentence_ending(text) or text[-1] in ":,;" else f"{text}." for text in passages)
    return " ".join([*sentences, last_passage])


def build_transcript(entries: Iterable[Entry], format_name: str) -> Transcript:
    """Separate the turns from the omissions.

    Raises:
        InputError: As soon as the turns exceed `MAX_CONVERSATION_CHARACTERS`.
    """
    turns = []
    omissions = []
    character_count = 0
    for entry in entries:
        if isinstance(entry, Omission):
            omissions.append(entry)
        else:
            character_count += len(entry.speaker) + len(entry.text)
            check_length(character_count, MAX_CONVERSATION_CHARACTERS, "The conversation")
            turns.append(entry)
    return Transcript(turns, format_name=format_name, omissions=omissions)


def split_inline_speakers(turns: list[Turn]) -> list[Turn]:
    """Take the speakers from `Name: text` prefixes, if no turn has a speaker and most texts have such a prefix."""
    if any(turn.speaker for turn in turns):
        return turns
    labels = [label if (label := _LABEL_PATTERN.match(turn.text)) and is_name(label[1]) else None for turn in turns]
    if len(turns) < 2 or not is_majority(bool, labels):
        return turns
    pairs = zip(turns, labels, strict=True)
    return [turn._replace(speaker=label[1].strip(), text=label[2]) if label else turn for turn, label in pairs]


def is_newest_first(times: Sequence[str]) -> bool:
    """Return whether all `times` are in ISO 8601 or RFC 2822, and descend from the first to the last."""
    parsed_times = list(itertools.takewhile(bool, map(parse_standard_time, times)))
    instants = [time for time in parsed_times if time]
    if len(instants) < max(len(times), 2):
        return False
    return instants[0] > instants[-1] and all(time >= next_time for time, next_time in itertools.pairwise(instants))
