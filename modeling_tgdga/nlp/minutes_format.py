"""The text in which a model writes minutes and answers.

Each line starts with a tag that holds its type and its source turns, numbered from 1, so that the decoder selects the
turns before it writes about them: `[action 4 5] Mei | Renew the certificate | by Friday [topic] Certificate renewal`.
"""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from statistics import fmean

from ..schema.minutes import ActionItem, Confidence, Minutes, Outcome, Revision, Statement

ScoredTokens = Sequence[tuple[str, float]]  # each generated token with its log-probability

ANSWER_PREFIX = "[answer"

_DELIMITER_REPLACEMENTS = str.maketrans("[]|", "()/")
_LINE_PATTERN = re.compile(r"\[ ?(?P<type>[a-z]+)(?P<numbers>[ 0-9]{0,40})\](?P<text>[^\[\]]*)")
_MAX_VERDICT_LOG_PROBABILITY = -1e-4  # keeps the log-odds finite
_NULL_FIELD = "-"
_WITHDRAWN_TAG = "[withdrawn]"
_VERDICTS = {True: "Yes", False: "No"}  # untagged, as in the entailment tasks that Flan-T5 was trained on


def escape_delimiters(text: str) -> str:
    """Replace the characters that delimit tags and fields, so that input text cannot act as either.

    Args:
        text: any text that a model reads or writes.

    Returns:
        Text of the same length.
    """
    return text.translate(_DELIMITER_REPLACEMENTS)


def format_minutes(minutes: Minutes) -> str:
    """Serialize minutes as a training target.

    Args:
        minutes: the reference minutes.

    Returns:
        The text that `parse_minutes` parses.
    """
    lines = list(map(_format_outcome, minutes.outcomes))
    lines += [_format_line("summary", sentence.turn_indices, sentence.text) for sentence in minutes.summary]
    return " ".join([*lines, _format_line("topic", (), minutes.topic)])


def format_answer(answer: Statement | None) -> str:
    """Serialize an answer as a training target.

    Args:
        answer: the reference answer, or `None` if the conversation holds none.

    Returns:
        The text that `parse_answer` parses.
    """
    return _format_line("answer", answer.turn_indices, answer.text) if answer else "[unanswered]"


def format_revision_query(outcome: Outcome) -> str:
    """Build the query that asks whether a later part of a meeting changes an outcome.

    Args:
        outcome: a decision or an action item of an earlier part.

    Returns:
        The tokenizer's `text_pair`.
    """
    if isinstance(outcome, Statement):
        return f"Has this earlier decision changed? {outcome.text}"
    fields = f"Owner: {outcome.owner or _NULL_FIELD}. Task: {outcome.task}. Due: {outcome.due or _NULL_FIELD}."
    return f"Has this earlier action item changed? {fields}"


def format_revision(revision: Revision) -> str:
    """Serialize a revision as a training target.

    Args:
        revision: the reference revision.

    Returns:
        The text that `parse_revision` parses.
    """
    if revision.current is None:
        return _WITHDRAWN_TAG
    return "[unchanged]" if revision.current == revision.earlier else _format_outcome(revision.current)


def format_claim_query(claim: str) -> str:
    """Build the query that asks whether a conversation supports a sentence.

    Args:
        claim: the sentence.

    Returns:
        The tokenizer's `text_pair`.
    """
    return f'Based on the conversation above, can we conclude that "{claim}"? Yes or no?'


def format_verdict(is_supported: bool) -> str:
    """Return the training target for `format_claim_query`."""
    return _VERDICTS[is_supported]


def parse_verdict(text: str, scored_tokens: ScoredTokens) -> float | None:
    """Parse a model's output for `format_claim_query`.

    Args:
        text: the generated text.
        scored_tokens: its tokens.

    Returns:
        The log-odds that the claim is supported, or `None` if `text` is no verdict.
    """
    if text.capitalize() not in _VERDICTS.values():
        return None
    log_probability = min(sum(score for _, score in scored_tokens[:-1]), _MAX_VERDICT_LOG_PROBABILITY)
    log_odds = max(log_probability - math.log(-math.expm1(log_probability)), 0.0)
    return log_odds if text.capitalize() == _VERDICTS[True] else -log_odds


def parse_revision(text: str, earlier: Outcome, turn_count: int, scored_tokens: ScoredTokens = ()) -> Revision:
    """Parse a model's output for `format_revision_query(earlier)`.

    Args:
        text: the generated text.
        earlier: the outcome in question.
        turn_count: the number of turns in the input. Higher turn numbers are dropped.
        scored_tokens: the tokens of `text`, from which a replacement gets its confidence.

    Returns:
        The revision. Malformed text leaves the outcome unchanged.
    """
    if text.startswith(_WITHDRAWN_TAG):
        return Revision(earlier, None)
    return Revision(earlier, next(iter(parse_minutes(text, turn_count, scored_tokens).outcomes), earlier))


def parse_minutes(text: str, turn_count: int, scored_tokens: ScoredTokens = ()) -> Minutes:
    """Parse a model's output.

    Args:
        text: the generated text.
        turn_count: the number of turns in the input. Higher turn numbers are dropped.
        scored_tokens: the tokens of `text`, from which each line gets its confidence.

    Returns:
        The minutes, without repeated or empty lines.
    """
    lines = list(dict.fromkeys(_parse_lines(text, turn_count, scored_tokens)))

    def select_statements(selected_type: str) -> tuple[Statement, ...]:
        return tuple(statement for line_type, statement in lines if line_type == selected_type)

    return Minutes(
        topic=next((topic.text for topic in select_statements("topic")), ""),
        summary=select_statements("summary"),
        decisions=select_statements("decision"),
        action_items=tuple(item for line in select_statements("action") if (item := _parse_action_item(line))),
    )


def parse_answer(text: str, turn_count: int, scored_tokens: ScoredTokens = ()) -> Statement | None:
    """Parse a model's output for a question.

    Args:
        text: the generated text.
        turn_count: the number of turns in the input. Higher turn numbers are dropped.
        scored_tokens: the tokens of `text`, from which the answer gets its confidence.

    Returns:
        The answer, or `None` if the model found none.
    """
    lines = _parse_lines(text, turn_count, scored_tokens)
    return next((statement for line_type, statement in lines if line_type == "answer"), None)


def _format_outcome(outcome: Outcome) -> str:
    if isinstance(outcome, Statement):
        return _format_line("decision", outcome.turn_indices, outcome.text)
    fields = (outcome.owner or _NULL_FIELD, outcome.task, outcome.due or _NULL_FIELD)
    return _format_line("action", outcome.turn_indices, *fields)


def _format_line(line_type: str, turn_indices: tuple[int, ...], *fields: str) -> str:
    tag = " ".join([line_type, *(str(index + 1) for index in turn_indices)])
    return f"[{tag}] " + " | ".join(map(escape_delimiters, fields))


def _parse_lines(text: str, turn_count: int, scored_tokens: ScoredTokens) -> Iterator[tuple[str, Statement]]:
    tag_offsets = (match.start() for match in re.finditer(r"\[", text))
    confidences = dict(zip(tag_offsets, map(_compute_confidence, _split_line_tokens(scored_tokens)), strict=False))
    for match in _LINE_PATTERN.finditer(text):
        indices = {int(number) - 1 for number in match["numbers"].split() if 0 < int(number) <= turn_count}
        if line_text := match["text"].strip():
            yield (
                match["type"],
                Statement(line_text, tuple(sorted(indices)), confidences.get(match.start(), Confidence())),
            )


def _split_line_tokens(scored_tokens: ScoredTokens) -> list[ScoredTokens]:
    starts = [index for index, (token, _) in enumerate(scored_tokens) for _ in range(token.count("["))]
    return [scored_tokens[start:end] for start, end in itertools.pairwise([*starts, len(scored_tokens)])]


def _compute_confidence(line_tokens: ScoredTokens) -> Confidence:
    """Ignore the turn numbers, since several selections of turns support a line equally well."""
    tag_end = next((index + 1 for index, (token, _) in enumerate(line_tokens) if "]" in token), len(line_tokens))
    type_scores = [score for token, score in line_tokens[:tag_end] if re.search("[a-z]", token)]
    text_scores = [score for _, score in line_tokens[tag_end:]]
    return Confidence((sum(type_scores), fmean(text_scores), min(text_scores))) if text_scores else Confidence()


def _parse_action_item(line: Statement) -> ActionItem | None:
    fields = [field.strip() for field in line.text.split("|")]
    if len(fields) == 1:
        fields.insert(0, _NULL_FIELD)
    owner, task, due, *_ = (None if field in ("", _NULL_FIELD) else field for field in (*fields, _NULL_FIELD))
    return ActionItem(owner, task, due, line.turn_indices, line.confidence) if task else None
