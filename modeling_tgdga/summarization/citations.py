"""Split a summary into sentences, and attach to each its source passages and its unsupported terms."""

from collections.abc import Callable, Container, Sequence

from ..faithfulness.attribution import PassageIndex
from ..faithfulness.lexical import LexicalSupportChecker
from ..nlp.disfluencies import remove_disfluencies
from ..nlp.normalization import normalize_for_model
from ..nlp.segmentation import Passage
from ..nlp.sentences import split_sentences
from ..schema.cluster import Cluster
from ..schema.results import Citation, SentenceResult, TurnCitation


def cite_turns(summary: str, passages: Sequence[Passage], common_words: Container[str]) -> list[SentenceResult]:
    """Return the sentences of `summary` with citations of `passages`. `common_words` are rarely names."""
    turns = [passage.turn for passage in passages]
    passage_index = PassageIndex([turn.text for turn in turns], [turn.speaker for turn in turns])
    checker = build_turn_checker(passages, common_words)
    return _cite_sentences(summary, passage_index, checker, lambda index: build_turn_citation(passages[index]))


def cite_cluster(summary: str, cluster: Cluster, common_words: Container[str]) -> list[SentenceResult]:
    """Return the sentences of `summary` with citations of the sentences and triples of `cluster`."""
    documents = zip(cluster.document_numbers, cluster.documents, strict=True)
    numbered_sentences = [(number, sentence) for number, document in documents for sentence in document]

    def build_citation(index: int) -> Citation:
        if index >= len(numbered_sentences):
            return {"triple": cluster.triples[index - len(numbered_sentences)]}
        number, sentence = numbered_sentences[index]
        text = cluster.texts[number - 1][sentence.start : sentence.end]
        return {"document": number, "start": sentence.start, "end": sentence.end, "text": text}

    passage_index = PassageIndex([*(sentence for _, sentence in numbered_sentences), *cluster.triples])
    return _cite_sentences(summary, passage_index, LexicalSupportChecker(str(cluster), common_words), build_citation)


def build_turn_citation(passage: Passage) -> TurnCitation:
    """Return the citation of `passage`."""
    turn = passage.turn
    return {"turn": passage.turn_number, "speaker": turn.speaker or None, "text": turn.text, "time": turn.time or None}


def build_turn_checker(passages: Sequence[Passage], common_words: Container[str]) -> LexicalSupportChecker:
    """Return a checker that supports the terms of `passages`, with and without their disfluencies."""
    texts = (str(turn) for passage in passages for turn in {passage.turn, remove_disfluencies(passage.turn)})
    return LexicalSupportChecker(normalize_for_model(" ".join(texts)), common_words)


def _cite_sentences(
    summary: str, passage_index: PassageIndex, checker: LexicalSupportChecker, build_citation: Callable[[int], Citation]
) -> list[SentenceResult]:
    return [
        {
            "text": sentence,
            "sources": list(map(build_citation, passage_index.find_sources(sentence))),
            "unsupported": checker.find_unsupported_terms(sentence),
        }
        for line in summary.splitlines()
        for sentence in split_sentences(line)
    ]
