"""Parse the reference minutes and questions of a dataset row."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, NonNegativeInt, StringConstraints, ValidationError

from ..errors import InputError
from ..faithfulness.attribution import PassageIndex
from ..schema.conversation import Turn
from ..schema.minutes import ActionItem, Claim, Minutes, MinutesLabels, Outcome, Question, Revision, Statement
from .columns import Row

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _StatementRecord(BaseModel):
    text: _Text
    turns: list[NonNegativeInt] | None = None


class _ActionItemRecord(BaseModel):
    owner: str | None = None
    task: _Text
    due: str | None = None
    turns: list[NonNegativeInt] | None = None


class _MinutesRecord(BaseModel, extra="forbid"):
    topic: _Text
    summary: list[_StatementRecord]
    decisions: list[_StatementRecord] = []
    action_items: list[_ActionItemRecord] = []


class _QuestionRecord(BaseModel):
    query: _Text
    answer: _StatementRecord | None


class _RevisionRecord(BaseModel):
    earlier: _StatementRecord | _ActionItemRecord
    current: _StatementRecord | _ActionItemRecord | None


class _ClaimRecord(BaseModel):
    text: _Text
    error: _Text | None


class _Labels(BaseModel):
    minutes: _MinutesRecord
    questions: list[_QuestionRecord] | None = None
    revisions: list[_RevisionRecord] | None = None
    claims: list[_ClaimRecord] | None = None


def parse_minutes_labels(row: Row, turns: Sequence[Turn]) -> MinutesLabels:
    """Parse the `minutes`, `questions`, `revisions` and `claims` columns.

    Args:
        row: The row.
        turns: The row's conversation.

    Returns:
        The labels. A line without `turns` is cited by word overlap.

    Raises:
        InputError: If `minutes` is missing, a field is malformed, or a line cites a turn that does not exist.
    """
    try:
        labels = _Labels(
            minutes=row.get_value("minutes"),
            questions=row.fields.get("questions"),
            revisions=row.fields.get("revisions"),
            claims=row.fields.get("claims"),
        )
    except ValidationError as error:
        detail = error.errors()[0]
        raise InputError(f"`{'.'.join(map(str, detail['loc']))}` is invalid: {detail['msg']}.") from error

    def resolve_indices(indices: list[int] | None, text: str) -> tuple[int, ...]:
        if not indices:
            indices = PassageIndex([turn.text for turn in turns], [turn.speaker for turn in turns]).find_sources(text)
        if max(indices, default=0) >= len(turns):
            raise InputError(f"`turns` is {indices}, but the conversation has the turns 0 to {len(turns) - 1}.")
        return tuple(sorted(set(indices)))

    def build_statement(record: _StatementRecord) -> Statement:
        return Statement(record.text, resolve_indices(record.turns, record.text))

    def build_action_item(item: _ActionItemRecord) -> ActionItem:
        return ActionItem(item.owner or None, item.task, item.due or None, resolve_indices(item.turns, item.task))

    def build_outcome(record: _StatementRecord | _ActionItemRecord) -> Outcome:
        return build_statement(record) if isinstance(record, _StatementRecord) else build_action_item(record)

    minutes = Minutes(
        labels.minutes.topic,
        tuple(map(build_statement, labels.minutes.summary)),
        tuple(map(build_statement, labels.minutes.decisions)),
        tuple(map(build_action_item, labels.minutes.action_items)),
    )
    questions = (
        Question(record.query, build_statement(record.answer) if record.answer else None)
        for record in labels.questions or ()
    )
    revisions = (
        Revision(build_outcome(record.earlier), build_outcome(record.current) if record.current else None)
        for record in labels.revisions or ()
    )
    claims = (Claim(record.text, record.error is None) for record in labels.claims or ())
    return MinutesLabels(minutes, tuple(questions), tuple(revisions), tuple(claims))
