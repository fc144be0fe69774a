"""Build requests for excerpts of a conversation, and map the generated lines back to the whole."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar, cast

from ...errors import InputError
from ...faithfulness.attribution import build_postings
from ...nlp.disfluencies import remove_disfluencies
from ...nlp.minutes_format import escape_delimiters
from ...nlp.normalization import normalize_for_model
from ...nlp.segmentation import Passage, segment_conversation, split_long_turns
from ...nlp.speakers import replace_labels
from ...nlp.terms import compute_idf, extract_terms
from ...schema.conversation import Conversation, Turn, get_speakers
from ...schema.minutes import Outcome, Statement
from ..strategies.base import GenerationRequest, StrategyContext
from ..strategies.conversation import build_conversation_request

MAX_EXCERPT_CHARACTER_COUNT = 3200  # about the longest training conversations
_SYMBOL_WORD_PATTERN = re.compile(r"[^\s.,;:!?\"()]+")
Line = TypeVar("Line", bound=Outcome)


@dataclass(frozen=True)
class Excerpt:
    """Passages that the model reads in one request.

    Attributes:
        passage_indices: The index in `Transcript.passages` of each turn of the request.
        request: The request.
        original_words: Maps each speaker alias, and each word that the tokenizer alters, to its spelling in the input.
            They are restored after parsing, since they may contain delimiters.
    """

    passage_indices: Sequence[int]
    request: GenerationRequest
    original_words: Mapping[str, str]

    def restore_text(self, text: str) -> str:
        """Return generated `text` with the spellings of the input."""
        return replace_labels(text, self.original_words)

    def restore_line(self, line: Line) -> Line:
        """Return a generated line with the spellings of the input, and with passage indices as its turn indices."""
        passage_indices = tuple(self.passage_indices[index] for index in line.turn_indices)
        return cast(Line, replace(cast(Statement, line.map_text(self.restore_text)), turn_indices=passage_indices))


class Transcript:
    """A conversation as the passages that a model reads and cites.

    Args:
        conversation: The parsed input.
        context: The model's properties and the call's options.
    """

    def __init__(self, conversation: Conversation, context: StrategyContext) -> None:
        self.context = context
        self.passages: Sequence[Passage] = split_long_turns(conversation)
        self.speakers = get_speakers(conversation)
        self.character_count = len(str(conversation))
        self.is_long = self.character_count > MAX_EXCERPT_CHARACTER_COUNT
        self.turns: Sequence[Turn] = [
            remove_disfluencies(passage.turn) if self.is_long else passage.turn for passage in self.passages
        ]

    @cached_property
    def speaker_terms(self) -> set[str]:
        """The terms of the speakers' labels."""
        return set(extract_terms(" ".join(self.speakers)))

    @cached_property
    def passage_terms(self) -> list[set[str]]:
        """The terms of each passage, without those of speakers."""
        return [self.extract_subject_terms(turn.text) for turn in self.turns]

    @cached_property
    def idf(self) -> dict[str, float]:
        """The weight of each term of `passage_terms`, which is 1 for a term of a single passage."""
        return compute_idf(self.passage_terms)

    @cached_property
    def postings(self) -> dict[str, list[int]]:
        """The ascending indices of the passages that contain each term."""
        return build_postings(self.passage_terms)

    @cached_property
    def speaker_postings(self) -> dict[str, list[int]]:
        """The ascending indices of the passages whose label or text contains each of `speaker_terms`."""
        return build_postings([self.extract_speaker_terms(str(turn)) for turn in self.turns])

    def extract_speaker_terms(self, text: str) -> set[str]:
        """Return the terms of `text` that name a speaker."""
        return set(extract_terms(text)) & self.speaker_terms

    def extract_subject_terms(self, text: str) -> set[str]:
        """Return the terms of `text` that do not name a speaker."""
        return set(extract_terms(text)) - self.speaker_terms

    def split_sections(self) -> list[tuple[range, list[str]]]:
        """Return the passage indices and topic words of each section. A short conversation is one section."""
        if not self.is_long:
            return [(range(len(self.turns)), [])]
        outline = segment_conversation(self.turns)
        return list(zip(outline.sections, outline.topic_words, strict=True))

    def build_excerpts(self, passage_indices: Sequence[int], query: str | None = None) -> list[Excerpt]:
        """Encode passages, bisecting them until each part fits the encoder.

        Args:
            passage_indices: The passages, in order.
            query: A question about them.

        Returns:
            The excerpts in order. They omit only passages without text.

        Raises:
            InputError: If a single passage and `query` exceed the encoder's limit.
        """
        indices = [index for index in passage_indices if self.turns[index].text]
        if not indices:
            return []
        request = build_conversation_request([self.turns[index] for index in indices], self.context, query)
        if request is not None:
            words = self._find_lossy_words(f"{request.source_text} {query or ''}") | dict(request.speaker_labels)
            return [Excerpt(indices, replace(request, speaker_labels={}, is_guarded=False, is_scored=True), words)]
        if len(indices) == 1:
            raise InputError(
                f"Turn {self.passages[indices[0]].turn_number}, with its speaker label and any query, exceeds the "
                f"model's limit of {self.context.max_source_length} tokens."
            )
        middle = len(indices) // 2
        return self.build_excerpts(indices[:middle], query) + self.build_excerpts(indices[middle:], query)

    def _find_lossy_words(self, text: str) -> dict[str, str]:
        """Map the form in which the model copies a word to the word. T5's vocabulary lacks `ø`, `<` and others."""
        tokenizer = self.context.tokenizer
        text = normalize_for_model(text)
        words = set(_SYMBOL_WORD_PATTERN.findall(text))
        candidates = sorted(word for word in words if not (word.isascii() and word.isalnum()))
        if not candidates:
            return {}
        token_ids = tokenizer(text_target=list(map(escape_delimiters, candidates)))["input_ids"]
        forms = map(str.strip, tokenizer.batch_decode(token_ids, skip_special_tokens=True))
        return {
            form: word
            for form, word in zip(forms, candidates, strict=True)
            if form not in words and any(map(str.isalnum, form)) and _has_lost_text(word, form)
        }


def _has_lost_text(word: str, form: str) -> bool:
    """Return whether `word` is worth restoring: it differs from `form` by more than an attached emoji."""
    return any(character.isalnum() or character.isascii() for character in set(word) - set(form))
