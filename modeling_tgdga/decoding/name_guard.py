"""A logits processor that blocks names and numbers which the input does not contain."""

import re
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from transformers import LogitsProcessor, PreTrainedTokenizerBase

from ..faithfulness.lexical import TERM_PATTERN, LexicalSupportChecker, is_name_or_number, is_sentence_start
from ..models.vocabulary import find_common_words, get_token_texts
from .top_k import find_top_tokens

_CONTEXT_TOKEN_COUNT = 20  # longer than any name or number
_FALLBACK_CANDIDATE_COUNT = 2000
_OPEN_TERM_PATTERN = re.compile(r"(?:\d+(?:[.,]\d+)*[.,]?|[^\W\d_]+)?$")
_REPLACEMENT_CHARACTER = "\ufffd"  # the decoding of an incomplete UTF-8 sequence


class Spelling:
    """The vocabulary tables that `NameGuard` needs. Building them decodes every token, so reuse the instance.

    Args:
        tokenizer: the model's tokenizer.
    """

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self.decode_ids = tokenizer.backend_tokenizer.decode
        self.token_texts = get_token_texts(tokenizer)
        self.common_words = find_common_words(self.token_texts)
        self.is_unrestricted_token = [
            text.isascii() and not any(map(is_name_or_number, TERM_PATTERN.findall(text))) for text in self.token_texts
        ]


class NameGuard(LogitsProcessor):
    """Masks every token that would begin, continue or complete a name or number that the input does not support.

    Args:
        spelling: the tables for the model's tokenizer.
        sources: the text of each input of the batch.
        candidates: the number of top-scoring tokens to check for each beam and step. All other tokens are masked,
            unless none of these is allowed.
    """

    def __init__(self, spelling: Spelling, sources: Sequence[str], candidates: int = 50) -> None:
        self.spelling = spelling
        self.candidate_count = candidates
        self.checkers = [LexicalSupportChecker(source, spelling.common_words) for source in sources]

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        """Apply the guard to all beams of all inputs.

        Args:
            input_ids: `[inputs * beams, target]`, the tokens so far.
            scores: `[inputs * beams, vocab]`.

        Returns:
            A copy of `scores` in which masked tokens score minus infinity.
        """
        input_indices = range(len(self.checkers))
        top_scores, top_ids = self.select_top_tokens(input_indices, input_ids, scores, _FALLBACK_CANDIDATE_COUNT)
        return torch.full_like(scores, -torch.inf).scatter_(1, top_ids, top_scores)

    def select_top_tokens(
        self, input_indices: Sequence[int], token_ids: Tensor, scores: Tensor, count: int
    ) -> tuple[Tensor, Tensor]:
        """Select at least `count` tokens for each beam of some inputs.

        Args:
            input_indices: the indices of these inputs in `sources`.
            token_ids: `[inputs * beams, target]`, the tokens so far.
            scores: `[inputs * beams, vocab]`.
            count: the minimum number of tokens to return for each beam.

        Returns:
            The scores and the ids of the selected tokens. Masked tokens score minus infinity.
        """
        beam_count = len(scores) // len(input_indices)
        checkers = [self.checkers[index] for index in input_indices for _ in range(beam_count)]
        contexts = token_ids[:, -_CONTEXT_TOKEN_COUNT:].tolist()
        top_scores, top_ids = find_top_tokens(scores, max(self.candidate_count, count))
        candidate_ids = top_ids[:, : self.candidate_count].tolist()
        is_allowed = np.zeros(top_scores.shape, dtype=bool)
        is_allowed[:, : self.candidate_count] = list(map(self._check_candidates, checkers, contexts, candidate_ids))
        guarded_scores = top_scores.masked_fill(torch.from_numpy(~is_allowed).to(scores.device), -torch.inf)

        selected_count = top_scores.shape[1]
        fallback_count = min(max(_FALLBACK_CANDIDATE_COUNT, selected_count), scores.shape[-1])
        for row in guarded_scores.isneginf().all(1).nonzero()[:, 0].tolist():
            fallback_scores, fallback_ids = scores[row].topk(fallback_count)
            is_fallback_allowed = self._check_candidates(checkers[row], contexts[row], fallback_ids.tolist())
            fallback_scores.masked_fill_(~torch.tensor(is_fallback_allowed, device=scores.device), -torch.inf)
            if fallback_scores.isneginf().all():  # another processor, such as the length limit, forces a token
                guarded_scores[row] = top_scores[row]
            else:
                guarded_scores[row], fallback_indices = fallback_scores.topk(selected_count)
                top_ids[row] = fallback_ids[fallback_indices]
        return guarded_scores, top_ids

    def _check_candidates(
        self, checker: LexicalSupportChecker, context_ids: list[int], candidate_ids: list[int]
    ) -> list[bool]:
        """Return whether each of `candidate_ids` may follow `context_ids`."""
        spelling = self.spelling
        context = spelling.decode_ids(context_ids)
        term_start = _find_open_term_start(context.rstrip(_REPLACEMENT_CHARACTER))
        open_term = context[term_start:]
        is_in_checked_term = context.endswith(_REPLACEMENT_CHARACTER) or (open_term and is_name_or_number(open_term))
        is_allowed = []
        for token_id in candidate_ids:
            if token_id >= len(spelling.token_texts):  # T5's output layer is wider than its vocabulary
                is_allowed.append(False)
            elif not is_in_checked_term and spelling.is_unrestricted_token[token_id]:
                is_allowed.append(True)
            else:
                token_text = spelling.token_texts[token_id] or "\n"  # a special token ends the preceding term
                text = context + token_text
                if _REPLACEMENT_CHARACTER in token_text:
                    text = spelling.decode_ids([*context_ids, token_id]).rstrip(_REPLACEMENT_CHARACTER)
                is_allowed.append(_is_supported_text(checker, text, term_start))
        return is_allowed


def _find_open_term_start(text: str) -> int:
    """Return the index of the final word or number of `text`, which the next token may continue."""
    match = _OPEN_TERM_PATTERN.search(text, text.rfind(" ") + 1)
    return match.start() if match else len(text)


def _is_supported_text(checker: LexicalSupportChecker, text: str, start: int) -> bool:
    """Return whether every term of `text[start:]` is supported. The final term may be a prefix of a supported one."""
    open_term_start = _find_open_term_start(text)
    for match in TERM_PATTERN.finditer(text, start):
        starts_sentence = is_sentence_start(text[: match.start()])
        if not checker.supports_term(match[0], starts_sentence) and not (
            match.start() >= open_term_start and checker.supports_prefix(text[match.start() :], starts_sentence)
        ):
            return False
    return True
