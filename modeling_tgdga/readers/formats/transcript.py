"""The interface of the conversation formats: their options, their result and their ambiguity error."""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from ...errors import InputError
from ...schema.conversation import Turn


class OmissionReason(StrEnum):
    """Why a part of the input is in no turn. Only what is known not to be speech has a reason."""

    METADATA = "metadata"  # a title, header, date separator, cue number or comment
    SYSTEM_MESSAGE = "system message"
    ATTACHMENT = "attachment"
    DELETED_MESSAGE = "deleted message"
    EMPTY_MESSAGE = "empty message"
    REACTION = "reaction"
    SOUND = "sound description"
    REPETITION = "repetition"  # rolling captions and the loops of a speech recognizer
    SILENCE = "silence"
    QUOTATION = "quotation"
    SIGNATURE = "signature"
    PRIVATE_MESSAGE = "private message"
    OUT_OF_RANGE = "outside the time range"


class Omission(NamedTuple):
    """One line or record that is in no turn.

    Args:
        reason: The reason.
        text: The omitted text, which is empty for a record without text.
    """

    reason: OmissionReason
    text: str = ""


class Transcript(NamedTuple):
    """All content of an input: each line or record is in a turn or in an omission.

    Args:
        turns: The normalized turns, private ones included.
        private_indices: The indices of the turns in direct messages and private channels. It is empty if the input
            consists of a single private conversation, because the user then selected that conversation.
        format_name: The detected format, which is a name of a registered `ConversationFormat`.
        omissions: What is in no turn.
    """

    turns: list[Turn]
    private_indices: frozenset[int] = frozenset()
    format_name: str = ""
    omissions: Sequence[Omission] = ()


class ReadOptions(NamedTuple):
    """The choices that override detection. `None` leaves a choice to the reader.

    Args:
        input_format: The name of the format.
        text_column: The column or key that has the text of a message.
        speaker_column: The column or key that has the speaker of a message.
        chat: The name of one chat in an input that has several.
    """

    input_format: str | None = None
    text_column: str | None = None
    speaker_column: str | None = None
    chat: str | None = None


DEFAULT_READ_OPTIONS = ReadOptions()


class ConversationFormat(NamedTuple):
    """A parser and the names under which it is registered.

    Args:
        names: The values of `input_format` that select the parser.
        parse: Takes the text and the options, and returns `None` for text in another format. If `input_format` is set,
            it is one of `names`, and the parser skips the checks that only distinguish it from other formats.
    """

    names: tuple[str, ...]
    parse: Callable[[str, ReadOptions], Transcript | None]


class AmbiguousInputError(InputError):
    """An input has several valid interpretations.

    Args:
        cause: What is ambiguous, without final punctuation.
        choices: The values of `parameter` that select an interpretation.
        parameter: The parameter that resolves the ambiguity.
    """

    def __init__(self, cause: str, choices: Iterable[str], parameter: str) -> None:
        self.choices = tuple(choices)
        listed_choices = ", ".join(f"{choice!r:.60}" for choice in self.choices[:20])
        remainder = f" and {len(self.choices) - 20:,} more" if len(self.choices) > 20 else ""
        super().__init__(f"{cause}; set {parameter} to one of {listed_choices}{remainder}.", parameter)
