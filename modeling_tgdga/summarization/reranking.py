"""Consensus reranking of finished beams. Beam search itself orders them by likelihood and length alone."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Sequence

from ..nlp.terms import extract_terms

# Relative to the mean token log-probability. Both are a least-squares fit to ROUGE on SAMSum validation.
_AGREEMENT_WEIGHT = 0.5
_COVERAGE_WEIGHT = 0.2


def rank_summaries(summaries: Sequence[str], mean_log_probabilities: Sequence[float], source_text: str) -> list[int]:
    """Rank summaries by likelihood, agreement with each other, and coverage of the source.

    score = mean log-probability + 0.5 * agreement + 0.2 * log(1 + number of source terms in the summary)

    Agreement is the mean of the unigram and bigram F1 against all of `summaries`.

    Args:
        summaries: The finished beams of one input.
        mean_log_probabilities: The mean token log-probability of each summary.
        source_text: The input.

    Returns:
        The indices of `summaries`, best first.
    """
    source_terms = set(extract_terms(source_text))
    word_lists = [re.findall(r"\w+", summary.lower()) for summary in summaries]
    ngram_counts = [(Counter(words), Counter(itertools.pairwise(words))) for words in word_lists]

    def score_summary(index: int) -> float:
        f1_scores = [sum(map(_compute_f1, ngram_counts[index], other)) / 2 for other in ngram_counts]
        agreement = sum(f1_scores) / len(f1_scores)
        coverage = math.log1p(len(source_terms.intersection(extract_terms(summaries[index]))))
        return mean_log_probabilities[index] + _AGREEMENT_WEIGHT * agreement + _COVERAGE_WEIGHT * coverage

    return sorted(range(len(summaries)), key=score_summary, reverse=True)


def _compute_f1(first_counts: Counter, second_counts: Counter) -> float:
    return 2 * (first_counts & second_counts).total() / max(first_counts.total() + second_counts.total(), 1)
