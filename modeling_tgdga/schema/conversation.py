"""The parsed form of a conversation."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple


class Turn(NamedTuple):
    """One utterance. A field that the source does not provide is empty.

    Args:
        speaker: The speaker's label.
        text: The utterance, on one line.
        time: The start time as the source writes it, after its date if the source has one, even on another line. It
            stays a string because a date such as `3/4/25` is ambiguous.
        end_time: The end time, which only captions provide.
    """

    speaker: str
    text: str
    time: str = ""
    end_time: str = ""

    def __str__(self) -> str:
        return f"{self.speaker}: {self.text}".rstrip() if self.speaker else self.text

    def to_dict(self) -> dict[str, str | None]:
        """Return the `speaker`, `text` and `time` keys of the JSON output, with `None` for an empty speaker or time."""
        return {"speaker": self.speaker or None, "text": self.text, "time": self.time or None}


class Conversation(tuple[Turn, ...]):
    """An immutable sequence of normalized turns. `parse_conversation` returns an instance unchanged.

    Attributes:
        query: A question about the conversation.
        input_format: The format that the turns were read from.
        omitted_counts: The number of lines or records of the input that are in no turn, by reason.
    """

    query: str = ""
    input_format: str = ""
    omitted_counts: Mapping[str, int] = MappingProxyType({})

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"Cannot set {name!r}: a Conversation is immutable.")

    def attach_query(self, query: str) -> "Conversation":
        """Return a copy whose `query` is a question about the conversation."""
        return self._copy_with(self, query=query)

    def attach_origin(self, input_format: str, omitted_counts: Mapping[str, int]) -> "Conversation":
        """Return a copy with the given `input_format` and `omitted_counts`."""
        return self._copy_with(self, input_format=input_format, omitted_counts=dict(omitted_counts))

    def replace_turns(self, turns: Iterable[Turn]) -> "Conversation":
        """Return a conversation of `turns` with the attributes of this one."""
        return self._copy_with(turns)

    def _copy_with(self, turns: Iterable[Turn], **attributes: object) -> "Conversation":
        conversation = Conversation(turns)
        vars(conversation).update(vars(self), **attributes)
        return conversation

    def __str__(self) -> str:
        return "\n".join(map(str, self))


# A transcript, an object that contains a message list, or a list of turns or messages.
ConversationInput = str | Mapping[str, Any] | Sequence[Turn | Mapping[str, Any]]


def get_speakers(turns: Iterable[Turn]) -> list[str]:
    """List the speakers of a conversation.

    Args:
        turns: The turns.

    Returns:
        The distinct non-empty speaker labels, in order of first appearance.
    """
    return list(dict.fromkeys(turn.speaker for turn in turns if turn.speaker))
