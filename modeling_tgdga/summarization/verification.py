"""Score the sentences of a given summary against its input, as `tgdga verify` does."""

import re
from collections.abc import Sequence

from ..errors import InputError
from ..faithfulness.support import compute_support_score
from ..nlp.normalization import normalize_text
from ..schema.cluster import Cluster, convert_cluster_to_turns
from ..schema.conversation import Conversation
from ..schema.minutes import Confidence, Statement
from ..schema.results import ErrorResult, VerificationResult
from .citations import cite_cluster, cite_turns
from .inputs import check_source_language
from .minutes.claims import ClaimChecks
from .minutes.excerpts import Transcript
from .pipeline import SummarizationPipeline
from .strategies.base import Generation, StrategyContext

MAX_SUMMARY_CHARACTER_COUNT = 50_000

_HEADING_PATTERN = re.compile(r"#+ .*|.{0,40}:[*_]*|\*\*[^*.]{0,40}\*\*")
_MARKUP_PATTERN = re.compile(r"^(?:[-*+•]|\d{1,2}[.)]) +(?:\[[ x]\] )?|\*\*|`")


def verify_summaries(
    summarizer: SummarizationPipeline, pairs: Sequence[tuple[Conversation | Cluster, str]]
) -> list[VerificationResult | ErrorResult]:
    """Estimate, for each sentence of each summary, the probability that its input supports it.

    Args:
        summarizer: A pipeline whose model has a support calibration for verdicts, such as `tgdga-minutes`.
        pairs: Each parsed input with a summary of it, in plain text or Markdown.

    Returns:
        One result for each pair. An invalid pair gives an `ErrorResult`.

    Raises:
        InputError: If the model cannot verify claims.
    """
    context = summarizer.build_context()
    if "verdict" not in (context.support_calibration or {}):
        raise InputError("Verification requires a model whose `support_calibration` has the key 'verdict'.", "model")
    verifications: dict[int, _Verification] = {}
    results: dict[int, VerificationResult | ErrorResult] = {}
    for index, (source, summary) in enumerate(pairs):
        try:
            verifications[index] = _Verification(source, summary, context)
        except InputError as error:
            results[index] = {"error": str(error)}
    requests = [request for verification in verifications.values() for request in verification.checks.requests]
    generator = summarizer.build_generator(**summarizer.resolve_parameters().forward)
    generations = {index: best for batch in generator.iterate_batches(requests) for index, (best, *_) in batch.items()}
    remaining_generations = (generations[index] for index in range(len(requests)))
    for index, verification in verifications.items():
        results[index] = verification.build_result([next(remaining_generations) for _ in verification.checks.requests])
    return [results[index] for index in range(len(pairs))]


class _Verification:
    def __init__(self, source: Conversation | Cluster, summary: str, context: StrategyContext) -> None:
        if len(summary) > MAX_SUMMARY_CHARACTER_COUNT:
            raise InputError(
                f"The summary has {len(summary):,} characters; the limit is {MAX_SUMMARY_CHARACTER_COUNT:,}."
            )
        check_source_language(source, context.config.languages)
        self.calibration = context.support_calibration
        transcript = Transcript(convert_cluster_to_turns(source) if isinstance(source, Cluster) else source, context)
        text = _remove_markup(summary)
        if not text:
            raise InputError("The summary has no sentence.")
        if isinstance(source, Cluster):
            self.sentences = cite_cluster(text, source, context.common_words)
        else:
            self.sentences = cite_turns(text, transcript.passages, context.common_words)
        self.checks = ClaimChecks((Statement(sentence["text"]) for sentence in self.sentences), transcript)

    def build_result(self, generations: Sequence[Generation]) -> VerificationResult | ErrorResult:
        verdicts = self.checks.parse_verdicts(generations)
        for sentence in self.sentences:
            score = compute_support_score(Confidence(verdict=verdicts.get(sentence["text"])), self.calibration)
            if score is None:
                return {"error": f"The model gave no verdict on the sentence {sentence['text']!r:.80}."}
            sentence["support_score"] = round(score, 3)
        lowest_score = min(sentence["support_score"] for sentence in self.sentences)
        return {"support_score": lowest_score, "sentences": self.sentences}


def _remove_markup(summary: str) -> str:
    """Return one line for each paragraph or list item, without headings, list markers and emphasis."""
    lines = (line for line in map(normalize_text, summary.splitlines()) if not _HEADING_PATTERN.fullmatch(line))
    return "\n".join(_MARKUP_PATTERN.sub("", line) for line in lines if any(map(str.isalnum, line)))
