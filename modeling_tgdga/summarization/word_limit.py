"""Fit a summary to `max_words`: retry with a length budget, drop trailing sentences, or truncate the first one."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace

from ..nlp.sentences import has_sentence_ending, split_sentences
from ..schema.results import TRUNCATION_MARK
from .name_lists import abbreviate_name_list, is_name_list
from .strategies.base import Generation, GenerationRequest, Rounds, StrategyContext, encode_summary

_MAX_ATTEMPT_COUNT = 3
_MIN_FILL_RATIO = 0.94  # of `max_words`; a summary that uses fewer words after the cut is generated again
_MIN_BUDGET_USAGE = 0.75  # a summary below this fraction of its budget chose its own length, and would do so again
_BUDGET_MARGIN = 0.98
_MIN_LENGTH_BUDGET = 4

_CLAUSE_END_PATTERN = re.compile(r".*\w(?=[,;:] )")
# A model whose length budget runs out can stop after any word, and may still add a period: "Ana, Ben and."
_DANGLING_ENDINGS = tuple(f" {word}." for word in ("and", "or", "but", "because", "the", "a", "an", "their"))


def count_words(text: str) -> int:
    """Return the number of whitespace-separated words in `text`."""
    return len(text.split())


def prepare_retry_requests(
    requests: Sequence[GenerationRequest], rounds: Rounds, context: StrategyContext, is_budget_ceiling: bool
) -> list[GenerationRequest]:
    """Return the request with a rescaled length budget, or no request if the last attempt is adequate.

    Args:
        requests: The strategy's single request, or none.
        rounds: One attempt per round.
        context: Supplies `max_words` and the tokenizer.
        is_budget_ceiling: Whether the model treats a budget as an upper bound, so that a larger one may help.
    """
    max_words = context.max_words
    if max_words is None or not requests or len(rounds) >= _MAX_ATTEMPT_COUNT:
        return []
    (attempt,) = rounds[-1]
    if count_words(_drop_excess_sentences(attempt, max_words).text) >= _MIN_FILL_RATIO * max_words:
        return []
    word_count = count_words(attempt.text)
    token_count = len(encode_summary(context.tokenizer, attempt.text))
    is_limited_by_budget = is_budget_ceiling and token_count > _MIN_BUDGET_USAGE * attempt.length_budget
    if word_count <= max_words and not is_limited_by_budget:
        return []
    length_budget = (attempt.length_budget or token_count) * max_words / max(word_count, 1)
    return [replace(requests[0], length_budget=max(int(_BUDGET_MARGIN * length_budget), _MIN_LENGTH_BUDGET))]


def fit_word_limit(
    attempts: Sequence[Generation], max_words: int | None, speakers: Sequence[str] = (), fallback_text: str = ""
) -> Generation:
    """Return the best summary of at most `max_words` words that `attempts` yield.

    Args:
        attempts: Summaries of the same input, in order of generation.
        max_words: The limit. With `None`, the first attempt is returned.
        speakers: The speaker labels of the input.
        fallback_text: An excerpt of the input, used if every attempt yields only a list of names.

    Returns:
        The longest run of complete sentences that fits, else a shortened first sentence.
    """
    if max_words is None:
        return attempts[0]
    candidates = [_drop_excess_sentences(attempt, max_words) for attempt in attempts]
    candidates = [
        candidate for candidate in candidates if candidate.text and not is_name_list(candidate.text, speakers)
    ]
    if candidates:
        return max(candidates, key=lambda candidate: len(candidate.text))

    # Later attempts are shorter, so they come first, except for those that their budget stopped.
    ordered_attempts = list(reversed(attempts))
    ordered_attempts.sort(key=_is_unfinished)
    texts = [shorten_text(_mark_unfinished(attempt), max_words, speakers) for attempt in ordered_attempts]
    text = min(texts, key=lambda text: (is_name_list(text, speakers), text.endswith(TRUNCATION_MARK)))
    if fallback_text and is_name_list(text, speakers):
        text = shorten_text(fallback_text, max_words, speakers)
    return Generation(text, is_truncated=text.endswith(TRUNCATION_MARK), hop_attentions=attempts[0].hop_attentions)


def shorten_text(text: str, max_words: int, speakers: Sequence[str] = ()) -> str:
    """Fit `text`, whose first sentence may exceed `max_words`, by abbreviating a list of names and then cutting."""
    text = abbreviate_name_list(text, max_words, speakers)
    return select_complete_sentences(text, max_words) or truncate_sentence(text, max_words)


def select_complete_sentences(text: str, max_words: int) -> str:
    """Return the leading complete sentences of `text` that fit `max_words`, with any open quotation closed."""
    sentences = split_sentences(" ".join(text.split()))
    word_counts = itertools.accumulate(map(count_words, sentences))
    selected = [sentence for sentence, count in zip(sentences, word_counts, strict=True) if count <= max_words]
    while selected and not _is_complete_sentence(selected[-1]):
        selected.pop()
    selected_text = " ".join(selected)
    has_open_quotation = len(selected) < len(sentences) and selected_text.count('"') % 2 == 1
    return selected_text + '"' if has_open_quotation else selected_text


def truncate_sentence(text: str, max_words: int) -> str:
    """Cut `text` to `max_words`, at a clause boundary in the second half if it has one, and mark the cut."""
    words = text.split()
    if len(words) <= max_words:
        return text
    prefix = " ".join(words[:max_words]) + " "
    clause = _CLAUSE_END_PATTERN.match(prefix)
    if clause and 2 * len(clause[0]) > len(prefix):
        return clause[0] + TRUNCATION_MARK
    return prefix.rstrip(" ,;:") + TRUNCATION_MARK


def _drop_excess_sentences(attempt: Generation, max_words: int) -> Generation:
    """Return `attempt` reduced to its complete sentences that fit `max_words`, which may be none."""
    is_within_limit = count_words(attempt.text) <= max_words
    if is_within_limit and not attempt.is_truncated and not attempt.length_budget:
        return attempt
    unmarked_text = attempt.text.removesuffix(TRUNCATION_MARK) if attempt.is_truncated else attempt.text
    text = select_complete_sentences(unmarked_text, max_words)
    if text and is_within_limit and unmarked_text != attempt.text:
        text += TRUNCATION_MARK  # the token limit ended the summary before the word limit did
    if text == attempt.text:
        return attempt
    return replace(attempt, text=text, token_ids=None, is_truncated=attempt.is_truncated and TRUNCATION_MARK in text)


def _is_complete_sentence(text: str) -> bool:
    return has_sentence_ending(text) and not text.endswith(_DANGLING_ENDINGS)


def _is_unfinished(attempt: Generation) -> bool:
    """Return whether the length budget of `attempt` stopped it in the middle of a sentence."""
    return attempt.length_budget > 0 and not _is_complete_sentence(attempt.text)


def _mark_unfinished(attempt: Generation) -> str:
    return attempt.text.rstrip(" .,;:") + TRUNCATION_MARK if _is_unfinished(attempt) else attempt.text
