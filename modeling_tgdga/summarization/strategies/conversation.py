"""The strategy for a conversation that fits the encoder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from ...nlp.segmentation import split_long_turns
from ...nlp.speakers import (
    choose_aliases,
    find_nonstandard_labels,
    normalize_label_case,
    rename_speakers,
    replace_labels,
)
from ...schema.conversation import Conversation, Turn, get_speakers
from ...schema.results import SummaryResult
from ..citations import cite_turns
from ..word_limit import fit_word_limit, prepare_retry_requests
from .base import Generation, GenerationRequest, Rounds, Source, Strategy, StrategyContext

# A conversation within both limits is its own summary, since a model could only add to it.
_MAX_VERBATIM_WORD_COUNT = 4
_MAX_VERBATIM_CHARACTER_COUNT = 80


@dataclass
class ConversationStrategy(Strategy):
    """Summarizes a conversation with one request.

    The model fills any length budget, so the request has none until its summary has exceeded `max_words`.
    """

    source: Conversation
    requests: Sequence[GenerationRequest]
    context: StrategyContext

    @classmethod
    def from_source(cls, source: Source, context: StrategyContext) -> Self | None:
        if not isinstance(source, Conversation):
            return None
        if get_verbatim_summary(source):
            return cls(source, [], context)
        request = build_conversation_request(source, context)
        if request is None:
            return None
        return cls(source, [replace(request, is_streamable=context.max_words is None)], context)

    def prepare_next_requests(self, rounds: Rounds) -> Sequence[GenerationRequest]:
        return prepare_retry_requests(self.requests, rounds, self.context, is_budget_ceiling=False)

    def assemble_result(self, rounds: Rounds) -> SummaryResult:
        attempts = [generation for generations in rounds for generation in generations]
        summary = fit_word_limit(
            attempts or [Generation(get_verbatim_summary(self.source))],
            self.context.max_words,
            speakers=get_speakers(self.source),
            fallback_text=str(max(self.source, key=lambda turn: len(turn.text))),
        )
        result = summary.to_result()
        result["sentences"] = cite_turns(summary.text, split_long_turns(self.source), self.context.common_words)
        return result


def get_verbatim_summary(turns: Sequence[Turn]) -> str:
    """Return `turns` as one line if they are too short to summarize, else an empty string."""
    text = " ".join(map(str, turns))
    if len(text) > _MAX_VERBATIM_CHARACTER_COUNT:
        return ""
    return text if sum(len(turn.text.split()) for turn in turns) <= _MAX_VERBATIM_WORD_COUNT else ""


def build_conversation_request(
    turns: Sequence[Turn], context: StrategyContext, query: str | None = None
) -> GenerationRequest | None:
    """Return the request for `turns` and `query`, with canonical speaker labels, or `None` if it is too long."""
    if context.is_oversized(turns):
        return None
    aliases = choose_aliases(find_nonstandard_labels(turns), turns) if context.use_aliases else {}
    capitalized_labels = normalize_label_case(turns) if context.use_aliases else {}
    conversation = Conversation(
        turn._replace(speaker=capitalized_labels.get(turn.speaker, turn.speaker))
        for turn in rename_speakers(turns, aliases)
    )
    mention_aliases = {label: alias for label, alias in aliases.items() if not label.isdigit()}
    text_pair = query and replace_labels(query, mention_aliases | capitalized_labels)
    encoding = context.encode_source(conversation, text_pair=text_pair)
    if encoding is None:
        return None
    speaker_labels = {alias: label for label, alias in (aliases | capitalized_labels).items()}
    return GenerationRequest(encoding, str(conversation), speaker_labels)
