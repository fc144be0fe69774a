"""ROUGE as an `evaluate` module that needs no network.

`evaluate.load` copies this file out of the package, so it must not use relative imports.
"""

import unicodedata
from collections.abc import Sequence

import datasets
import evaluate
import numpy as np
import regex
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenizers import DefaultTokenizer, Tokenizer

from modeling_tgdga.errors import InputError
from modeling_tgdga.nlp.sentences import split_sentences

ROUGE_TYPES = ("rouge1", "rouge2", "rougeL", "rougeLsum")
RESAMPLE_COUNT = 2000

# `rouge-score` discards every non-ASCII letter. Published English scores depend on that, for names such as "Zoë", so
# the Unicode tokenizer applies only to texts with at least this fraction of non-ASCII letters.
_MIN_NON_ASCII_FRACTION = 0.2
_UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_TOKEN_PATTERN = regex.compile(
    rf"(?V1)[[\p{{L}}\p{{N}}]&&[{_UNSPACED_SCRIPTS}]]\p{{M}}*|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED_SCRIPTS}]]+"
)
_PARAGRAPH_BOUNDARY_PATTERN = regex.compile(r"[\n。！？؟।]")  # newlines, and terminators that English does not use


class _UnicodeTokenizer(Tokenizer):
    """Splits any script into words, or into characters if it has no spaces. ASCII words are stemmed."""

    def __init__(self) -> None:
        self._ascii_tokenizer = DefaultTokenizer(use_stemmer=True)

    def tokenize(self, text: str) -> list[str]:
        words = _TOKEN_PATTERN.findall(unicodedata.normalize("NFKC", text).casefold())
        return [self._ascii_tokenizer.tokenize(word)[0] if word.isascii() else word for word in words]


def score_rows(
    predictions: Sequence[str],
    references: Sequence[str | Sequence[str]],
    types: Sequence[str] = ROUGE_TYPES,
    combine: str = "mean",
) -> np.ndarray:
    """Compute ROUGE F1 with stemming for each row.

    Args:
        predictions: One summary per row.
        references: One reference or several per row.
        types: The ROUGE variants, as `rouge-score` names them.
        combine: The reduction over the references of a row: `"mean"` or `"best"`.

    Returns:
        Scores from 0 to 100, `[row, type]`.

    Raises:
        InputError: If `combine` is invalid.
    """
    if combine not in ("mean", "best"):
        raise InputError(f"`combine` must be 'mean' or 'best', got {combine!r}.", parameter="combine")
    ascii_scorer = RougeScorer(types, use_stemmer=True)
    unicode_scorer = RougeScorer(types, tokenizer=_UnicodeTokenizer())

    def score_pair(reference: str, prediction: str) -> list[float]:
        scorer = unicode_scorer if _is_non_ascii_text(reference) or _is_non_ascii_text(prediction) else ascii_scorer
        scores = scorer.score(_format_sentence_lines(reference), _format_sentence_lines(prediction))
        return [100 * scores[name].fmeasure for name in types]

    rows = []
    for prediction, row_references in zip(predictions, references, strict=True):
        reference_texts = [row_references] if isinstance(row_references, str) else row_references
        scores = np.array([score_pair(reference, prediction) for reference in reference_texts])  # [reference, type]
        rows.append(scores.mean(0) if combine == "mean" else scores.max(0))
    return np.array(rows)


def compute_bootstrap_interval(scores: np.ndarray) -> np.ndarray:
    """Compute the seeded 95% bootstrap interval of the mean over rows.

    Args:
        scores: `[row, ...]`. For a paired interval, pass the differences between two systems.

    Returns:
        The lower and upper bounds, `[2, ...]`.
    """
    rng = np.random.default_rng(0)
    means = [scores[rng.integers(len(scores), size=len(scores))].mean(0) for _ in range(RESAMPLE_COUNT)]
    return np.percentile(means, [2.5, 97.5], axis=0)


def aggregate_scores(scores: np.ndarray) -> dict[str, float]:
    """Reduce row scores to means and intervals.

    Args:
        scores: `[row, type]`, with the types of `ROUGE_TYPES`.

    Returns:
        `rouge1`, `rouge1_low`, `rouge1_high`, and the same keys for the other types.
    """
    lower_bounds, upper_bounds = compute_bootstrap_interval(scores)
    statistics = {"": scores.mean(0), "_low": lower_bounds, "_high": upper_bounds}
    return {
        name + suffix: float(values[column])
        for column, name in enumerate(ROUGE_TYPES)
        for suffix, values in statistics.items()
    }


def _is_non_ascii_text(text: str) -> bool:
    letters = list(filter(str.isalpha, text))
    return sum(not letter.isascii() for letter in letters) > _MIN_NON_ASCII_FRACTION * len(letters)


def _format_sentence_lines(text: str) -> str:
    """Put each sentence on its own line, which is how `rouge-score` delimits sentences for ROUGE-Lsum."""
    paragraphs = (" ".join(paragraph.split()) for paragraph in _PARAGRAPH_BOUNDARY_PATTERN.split(text))
    return "\n".join(sentence for paragraph in paragraphs for sentence in split_sentences(paragraph))


class Rouge(evaluate.Metric):
    """ROUGE F1 from `rouge-score` with stemming, from 0 to 100, as an unweighted mean over rows."""

    def _info(self) -> evaluate.MetricInfo:
        text_feature = datasets.Value("string")
        return evaluate.MetricInfo(
            description="ROUGE-1, ROUGE-2, ROUGE-L and ROUGE-Lsum F1, with 95% bootstrap intervals.",
            citation="Lin, ROUGE: A Package for Automatic Evaluation of Summaries, 2004.",
            inputs_description="predictions: one string per row. references: one string or a list of strings per row.",
            features=[
                datasets.Features({"predictions": text_feature, "references": reference_feature})
                for reference_feature in (datasets.Sequence(text_feature), text_feature)
            ],
        )

    def _compute(
        self, predictions: Sequence[str], references: Sequence[str | Sequence[str]], combine: str = "mean"
    ) -> dict[str, float]:
        """Score the rows. `combine` is the reduction over the references of a row: "mean" or "best"."""
        return aggregate_scores(score_rows(predictions, references, combine=combine))
