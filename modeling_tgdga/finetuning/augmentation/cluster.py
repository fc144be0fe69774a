"""Cluster augmentation: queries, shortened summaries, knowledge triples and distractor documents."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from pydantic import NonNegativeFloat

from ...nlp.sentences import split_sentences
from ..examples import ClusterExample

# The bound on a name's word count keeps the search linear on a long run of capitalized words.
_NAME = r"(?!(?:The|This|That|But|And|She|They|After|When|\w+day)\b)[A-Z][a-z]{2,}(?: [A-Z][a-z]+){0,11}+"
# A name, a few lowercase words, and a name or number.
FACT_PATTERN = re.compile(
    rf"\b(?P<subject>{_NAME})(?P<relation>(?: (?!and|but|or)[a-z]+){{2,6}}) "
    rf"(?P<value>{_NAME}|\$?\d(?:[\d,.]*\d)?%?(?: [a-z]{{4,}})?)"
)
_KEYWORD_PATTERN = re.compile(r"[^\W_]{5,}")
_QUERY_TEMPLATES = ("{}", "{}", "What about {}?", "What is said about {}?", "Summarize {}")
_KEYWORD_CANDIDATE_COUNT = 6
_CAPITALIZATION_BONUS = 3  # characters
_UNRELATED_EXAMPLE_COUNT = 12
_LONG_DISTRACTOR_PROBABILITY = 0.2
_MAX_REMOVED_SENTENCE_COUNT = 2


class _Fact(NamedTuple):
    sentence: str
    value: str


@dataclass(frozen=True)
class ClusterAugmentation:
    """The `augmentation` key of a cluster source. Each field is the probability of one change to an example.

    Args:
        queries: the summary is reduced to two or three sentences, some of whose words become the query.
        shortened: the summary is reduced to its first sentences, and its length becomes the budget.
        triples: a fact of the summary moves from the documents into a triple. With the same probability, any other
            example receives only unrelated triples.
        strays: a distractor document from another example is added. One in five concatenates up to 12 documents.
    """

    queries: NonNegativeFloat = 0.0
    shortened: NonNegativeFloat = 0.0
    triples: NonNegativeFloat = 0.0
    strays: NonNegativeFloat = 0.0

    def augment_examples(self, examples: Sequence[ClusterExample], rng: random.Random) -> list[ClusterExample]:
        """Return `examples` in order, each with a random subset of the changes."""
        return [self._augment_example(example, examples, rng) for example in examples]

    def _augment_example(
        self, example: ClusterExample, examples: Sequence[ClusterExample], rng: random.Random
    ) -> ClusterExample:
        candidates = rng.choices(examples, k=_UNRELATED_EXAMPLE_COUNT)
        unrelated_examples = [candidate for candidate in candidates if candidate.cluster != example.cluster]
        if rng.random() < self.queries:
            example = _add_query(example, rng)
        elif rng.random() < self.shortened:
            example = _shorten_summary(example, rng)
        moves_fact = rng.random() < self.triples
        if moves_fact or rng.random() < self.triples:
            unrelated_count = rng.randint(0 if moves_fact else 1, 3)
            example = _add_triples(example, moves_fact, unrelated_examples[:unrelated_count], rng)
        if rng.random() < self.strays and len(example.cluster.documents) > 1 and unrelated_examples:
            example = _add_distractor(example, unrelated_examples, rng)
        return example


def _add_query(example: ClusterExample, rng: random.Random) -> ClusterExample:
    sentences = split_sentences(example.summary)
    start = rng.randrange(len(sentences))
    summary = " ".join(sentences[start : start + rng.randint(2, 3)])
    source_text = str(example.cluster).lower()
    words = [word for word in dict.fromkeys(_KEYWORD_PATTERN.findall(summary)) if word.lower() in source_text]
    if example.cluster.query or not words:
        return example
    # Length and capitalization approximate specificity.
    ranked_words = sorted(words, key=lambda word: -len(word) - _CAPITALIZATION_BONUS * word[0].isupper())
    candidates = ranked_words[:_KEYWORD_CANDIDATE_COUNT]
    keywords = rng.sample(candidates, min(len(candidates), rng.randint(2, 4)))
    query = rng.choice(_QUERY_TEMPLATES).format(" ".join(sorted(keywords, key=words.index)))
    return replace(example, cluster=replace(example.cluster, query=query), summary=summary)


def _shorten_summary(example: ClusterExample, rng: random.Random) -> ClusterExample:
    sentences = split_sentences(example.summary)
    sentence_count = rng.randint(1, len(sentences) * 2 // 3 + 1)
    return replace(example, summary=" ".join(sentences[:sentence_count]), natural_length=False)


def _add_triples(
    example: ClusterExample, moves_fact: bool, unrelated_examples: Sequence[ClusterExample], rng: random.Random
) -> ClusterExample:
    """Add one triple from each unrelated example and, if `moves_fact`, replace the sentences that state one fact."""
    unrelated_facts = (_extract_facts(unrelated.summary) for unrelated in unrelated_examples)
    triples = [rng.choice(facts).sentence for facts in unrelated_facts if facts]
    documents = example.cluster.documents
    sentences = [sentence for document in documents for sentence in document]
    max_removed_count = min(_MAX_REMOVED_SENTENCE_COUNT, len(sentences) - 1)
    movable_facts = [
        fact
        for fact in _extract_facts(example.summary)
        if sum(fact.value in sentence for sentence in sentences) <= max_removed_count
    ]
    if moves_fact and movable_facts:
        fact = rng.choice(movable_facts)
        triples.append(fact.sentence)
        filtered_documents = (tuple(text for text in document if fact.value not in text) for document in documents)
        documents = tuple(filter(None, filtered_documents))
    return replace(example, cluster=replace(example.cluster, documents=documents, triples=tuple(sorted(triples))))


def _add_distractor(
    example: ClusterExample, unrelated_examples: Sequence[ClusterExample], rng: random.Random
) -> ClusterExample:
    if rng.random() >= _LONG_DISTRACTOR_PROBABILITY:
        unrelated_examples = unrelated_examples[:1]
    distractor = tuple(
        sentence for unrelated in unrelated_examples for sentence in rng.choice(unrelated.cluster.documents)
    )
    return replace(example, cluster=replace(example.cluster, documents=(*example.cluster.documents, distractor)))


def _extract_facts(summary: str) -> list[_Fact]:
    return [_Fact(match[0] + ".", match["value"]) for match in FACT_PATTERN.finditer(summary)]
