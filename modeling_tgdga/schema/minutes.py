"""The minutes of a conversation."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

TextFunction = Callable[[str], str]


class Confidence(NamedTuple):
    """A model's uncalibrated evidence that a line is true.

    Args:
        generation: The log-probability of the line's type, and the mean and the minimum over the tokens of its text.
            Empty for a line that the model did not generate.
        verdict: The log-odds that the model affirms the line as a claim, if it was asked.
    """

    generation: tuple[float, ...] = ()
    verdict: float | None = None


@dataclass(frozen=True)
class Statement:
    """A sentence of a summary, a decision or an answer.

    Args:
        text: The sentence.
        turn_indices: The turns that support it, from 0.
        confidence: Not compared.
    """

    text: str
    turn_indices: tuple[int, ...] = ()
    confidence: Confidence = field(default=Confidence(), compare=False)

    def map_text(self, function: TextFunction) -> "Statement":
        """Return a copy in which `function` has been applied to the text."""
        return replace(self, text=function(self.text))


@dataclass(frozen=True)
class ActionItem:
    """A task to be done after the conversation.

    Args:
        owner: Who accepted or was given the task, if anyone.
        task: A phrase that starts with a verb.
        due: The due date as it was stated, if it was.
        turn_indices: The turns that support it, from 0.
        confidence: Not compared.
    """

    owner: str | None
    task: str
    due: str | None = None
    turn_indices: tuple[int, ...] = ()
    confidence: Confidence = field(default=Confidence(), compare=False)

    @property
    def text(self) -> str:
        """The item as a sentence."""
        due = ""
        if self.due:
            due = f" {self.due}" if self.due[0].islower() else f" (due {self.due})"
        task = self.task.rstrip(".")
        if task[1:2].islower():
            task = task[0].lower() + task[1:]
        return f"{self.owner} will {task}{due}." if self.owner else f"Someone needs to {task}{due}."

    def map_text(self, function: TextFunction) -> "ActionItem":
        """Return a copy in which `function` has been applied to the owner, the task and the due date."""
        owner = self.owner and function(self.owner)
        return replace(self, owner=owner, task=function(self.task), due=self.due and function(self.due))


Outcome = Statement | ActionItem  # a decision or an action item


@dataclass(frozen=True)
class Minutes:
    """The topic, summary, decisions and action items of a conversation, or of one section."""

    topic: str = ""
    summary: tuple[Statement, ...] = ()
    decisions: tuple[Statement, ...] = ()
    action_items: tuple[ActionItem, ...] = ()

    @property
    def outcomes(self) -> tuple[Outcome, ...]:
        """The decisions, followed by the action items."""
        return (*self.decisions, *self.action_items)

    @property
    def lines(self) -> tuple[Outcome, ...]:
        """The outcomes, followed by the sentences of the summary."""
        return (*self.outcomes, *self.summary)

    def map_lines(self, function: Callable[[Any], Any]) -> "Minutes":
        """Return a copy in which `function`, which must preserve a line's type, has been applied to every line."""
        fields = (self.summary, self.decisions, self.action_items)
        return Minutes(self.topic, *(tuple(map(function, lines)) for lines in fields))

    def map_text(self, function: TextFunction) -> "Minutes":
        """Return a copy in which `function` has been applied to every text field."""
        return replace(self.map_lines(lambda line: line.map_text(function)), topic=function(self.topic))


@dataclass(frozen=True)
class Question:
    """A question about a conversation. `answer` is `None` if the conversation holds none."""

    query: str
    answer: Statement | None

    def map_text(self, function: TextFunction) -> "Question":
        """Return a copy in which `function` has been applied to the query and the answer."""
        return Question(function(self.query), self.answer and self.answer.map_text(function))


@dataclass(frozen=True)
class Revision:
    """The effect of a later part of a meeting on an outcome of an earlier part.

    Args:
        earlier: The outcome.
        current: `earlier` if it is unchanged, `None` if it was withdrawn, and otherwise its replacement.
    """

    earlier: Outcome
    current: Outcome | None

    def map_text(self, function: TextFunction) -> "Revision":
        """Return a copy in which `function` has been applied to both outcomes."""
        return Revision(self.earlier.map_text(function), self.current and self.current.map_text(function))


@dataclass(frozen=True)
class Claim:
    """A sentence about a conversation, and whether the conversation's final state supports it."""

    text: str
    is_supported: bool

    def map_text(self, function: TextFunction) -> "Claim":
        """Return a copy in which `function` has been applied to the text."""
        return Claim(function(self.text), self.is_supported)


class MinutesLabels(NamedTuple):
    """All references of one conversation."""

    minutes: Minutes
    questions: tuple[Question, ...]
    revisions: tuple[Revision, ...]
    claims: tuple[Claim, ...]
