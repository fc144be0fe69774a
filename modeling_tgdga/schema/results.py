"""The dictionaries that the summarization pipeline returns. See docs/reference/results.md."""

from typing import TYPE_CHECKING, NotRequired, TypedDict, final

if TYPE_CHECKING:
    from torch import Tensor

TRUNCATION_MARK = "…"


@final
class TurnCitation(TypedDict):
    """A turn of a conversation. `turn` counts from 1, and `text` is the cited part of a long turn."""

    turn: int
    speaker: str | None
    text: str
    time: str | None


@final
class DocumentCitation(TypedDict):
    """The characters `start` to `end` of a document. `document` counts from 1 in input order."""

    document: int
    start: int
    end: int
    text: str


@final
class TripleCitation(TypedDict):
    """A knowledge triple, rendered as a sentence."""

    triple: str


Citation = TurnCitation | DocumentCitation | TripleCitation


class SupportResult(TypedDict, total=False):
    """The keys that a model with a support calibration adds to each line.

    Attributes:
        support_score: The estimated probability that the generated line is true.
        quoted: Present and true if that score was so low that a quotation has replaced a sentence of the summary.
    """

    support_score: float
    quoted: bool


class SentenceResult(SupportResult):
    """A summary sentence, its source passages, and its names and numbers that the input does not contain."""

    text: str
    sources: list[Citation]
    unsupported: list[str]


class ActionItemResult(SupportResult):
    """A task with its owner and due date, where the conversation states them."""

    owner: str | None
    task: str
    due: str | None
    sources: list[Citation]
    unsupported: list[str]


class SectionResult(TypedDict):
    """The summary of the turns `first_turn` to `last_turn`, inclusive, whose times are `start` and `end`."""

    topic: NotRequired[str]
    first_turn: int
    last_turn: int
    start: str | None
    end: str | None
    topic_words: list[str]
    summary_text: str
    truncated: bool
    sentences: list[SentenceResult]


class SummaryResult(TypedDict):
    """One summary.

    Attributes:
        summary_text: The summary.
        truncated: Whether a length limit cut the summary. `summary_text` then has `TRUNCATION_MARK` at the cut.
        sentences: The cited sentences of `summary_text`. Absent for a plain BART or T5 checkpoint.
        sections: The section summaries of a conversation that exceeds the encoder's length limit.
        topic: A heading. Like `decisions` and `action_items`, it is present for a model that generates minutes.
        decisions: What the participants settled, in its final state.
        action_items: The tasks that remain to be done.
        answered: For a conversation with a query, whether `summary_text` is an answer.
        summary_token_ids: The token ids of the summary, with `return_tensors=True`.
    """

    summary_text: str
    truncated: bool
    sentences: NotRequired[list[SentenceResult]]
    sections: NotRequired[list[SectionResult]]
    topic: NotRequired[str]
    decisions: NotRequired[list[SentenceResult]]
    action_items: NotRequired[list[ActionItemResult]]
    answered: NotRequired[bool]
    summary_token_ids: NotRequired["Tensor"]


class VerificationResult(TypedDict):
    """The sentences of a given summary, and the lowest of their support scores."""

    support_score: float
    sentences: list[SentenceResult]


class ErrorResult(TypedDict):
    """The result for an invalid input, with `keep_going=True`."""

    error: str
