"""Generator targets without content that the cluster does not support, which would teach the model to hallucinate."""

import re
from collections.abc import Callable, Container, Sequence

from ...faithfulness.lexical import TERM_PATTERN, LexicalSupportChecker
from ...nlp.normalization import normalize_for_model
from ...nlp.sentences import has_sentence_ending, split_passages
from ...nlp.terms import stem_word
from ...schema.cluster import Cluster, Sentence

_OUTLET = r"(?:[Tt]he )?[A-Z][\w.'&!-]*(?: (?:of |and |& |the )?[A-Z0-9][\w.'&!-]*){0,4}?"
_REPORTING_VERB = r"(?:also )?(?:reports|notes|adds|explains|points out|observes|is reporting|has learned)"
_CREDIT = rf"(?:(?:as )?{_OUTLET} {_REPORTING_VERB}|(?:per|via|{_REPORTING_VERB}|as (?:reported|noted) by) {_OUTLET})"
_CREDIT_RULES = [
    (re.compile(rf",(\"?) {_CREDIT}\.$"), r".\1"),
    (re.compile(rf", {_CREDIT}([,;:—])"), r"\1"),
    (re.compile(rf"^(?:{_OUTLET} reports(?: that)?(?! on )|(?:Per {_OUTLET}|As {_OUTLET} {_REPORTING_VERB}),) "), ""),
    (re.compile(rf" (?:tells|told) {_OUTLET}(?=\.$)"), " says"),
]
# These forms also cite people, so they apply only to a sentence with an unsupported name or number.
_AMBIGUOUS_CREDIT_RULES = [
    (re.compile(rf",(\"?) according to {_OUTLET}\.$"), r".\1"),
    (re.compile(rf"^According to {_OUTLET}, "), ""),
    (re.compile(rf" (?:tells|told) {_OUTLET}(?= (?:that|he|she|it|they|the|his|her)\b|,)"), " says"),
]
# A complete sentence in parentheses, which usually links to another story.
_PARENTHETICAL_PATTERN = re.compile(r" ?\([^()]*[.!?]\"?\)")
_LINK_PATTERN = re.compile(r"\b[Cc]lick\b|\bhere\.$|\bfull (?:column|story|piece|article|post|list)\b")
# A sentence without a dateline, label, parenthetical or quotation.
_PROSE_PATTERN = re.compile(r"[A-Z][a-z ](?!.*(?:[:|(\"—–{]| [-.,]))(?=.* [a-z]).*[a-z]\.")
_DATELINE_PATTERN = re.compile(
    r"^(?:[A-Z][A-Z .'-]{2,}(?:, [A-Z][\w. ]{1,18})?(?: ?\([\w/ ]+\))?|[\w .,]{0,25}\((?:AP|AFP|CNN|Reuters)\))"
    r" ?(?:--?|[—–_]) ?(?=[A-Z\"])|^\((?:AP|AFP|CNN|Reuters)\) ?"
)
_MIN_CONTENT_TERM_LENGTH = 4
_MIN_SUPPORTED_FRACTION = 0.55
_MIN_REPLACEMENT_SIMILARITY = 0.22  # Dice coefficient
_MIN_PARAPHRASE_OVERLAP = 0.45
_MIN_PARAPHRASE_SUPPORTED_FRACTION = 0.8


def filter_reference(summary: str, cluster: Cluster, common_words: Container[str]) -> str:
    """Remove news outlet credits, links and unsupported sentences from a reference summary.

    A sentence is supported if the cluster contains all its names and numbers and most of its content terms. To keep
    the summary coherent, an unsupported sentence is replaced by the cluster's most similar sentence, if any is similar.

    Args:
        summary: the reference.
        cluster: its input.
        common_words: lowercase words that are rarely names.

    Returns:
        The filtered summary, which may be empty.
    """
    source_text = str(cluster)
    checker = LexicalSupportChecker(source_text, common_words)
    source_stems = _extract_stems(source_text, min_length=1)
    replacement_candidates: dict[str, set[str]] = {
        text: _extract_stems(text)
        for document in cluster.documents
        for text in document
        if _PROSE_PATTERN.fullmatch(text)
    }
    target_sentences: list[str] = []
    for sentence in split_passages(_PARENTHETICAL_PATTERN.sub("", normalize_for_model(summary)).strip()):
        sentence = _apply_rules(sentence, _CREDIT_RULES)
        if checker.find_unsupported_terms(sentence):
            sentence = _apply_rules(sentence, _AMBIGUOUS_CREDIT_RULES)
        stems = _extract_stems(sentence)
        if not stems or _has_link_or_open_quote(sentence):
            continue
        has_supported_content = len(stems & source_stems) >= _MIN_SUPPORTED_FRACTION * len(stems)
        if has_supported_content and not checker.find_unsupported_terms(sentence):
            target_sentences.append(sentence if has_sentence_ending(sentence) else sentence + ".")
        elif replacement_candidates:
            uncovered_stems = stems - _extract_stems(" ".join(target_sentences))
            similarity, replacement = max(
                (2 * len(uncovered_stems & candidate_stems) / (len(stems) + len(candidate_stems)), text)
                for text, candidate_stems in replacement_candidates.items()
            )
            if similarity >= _MIN_REPLACEMENT_SIMILARITY:
                target_sentences.append(replacement)
    return " ".join(target_sentences)


def build_target_from_selection(
    selected_passages: Sequence[str],
    summary: str,
    common_words: Container[str],
    count_tokens: Callable[[str], int],
    max_token_count: int,
) -> str:
    """Build a target that contains only the content of the passages that the memory selected, in their order.

    A passage is replaced by the sentence of the filtered reference that paraphrases it, if there is one. Headings and
    datelines are removed, and then the passages that overlap least with the reference, until the target fits.

    Args:
        selected_passages: the texts of the selected slots.
        summary: the reference.
        common_words: lowercase words that are rarely names.
        count_tokens: returns the token count of a target.
        max_token_count: the target's length limit. The first passage is retained even if it exceeds the limit.

    Returns:
        The target, which may be empty.
    """
    selection = Cluster((tuple(map(Sentence, selected_passages)),))
    selection_stems = _extract_stems(str(selection))
    passages = [_DATELINE_PATTERN.sub("", text) for text in selected_passages]
    passage_stems = [_extract_stems(text) for text in passages]
    for sentence in split_passages(filter_reference(summary, selection, common_words)):
        stems = _extract_stems(sentence)
        overlap, index = max(
            (len(stems & candidate_stems) / max(len(candidate_stems), 1), index)
            for index, candidate_stems in enumerate(passage_stems)
        )
        is_supported = len(stems & selection_stems) >= _MIN_PARAPHRASE_SUPPORTED_FRACTION * len(stems)
        if overlap >= _MIN_PARAPHRASE_OVERLAP and is_supported:
            passages[index] = sentence
            passage_stems[index] = set()  # a passage is replaced at most once

    reference_stems = _extract_stems(summary)

    def compute_reference_overlap(text: str) -> float:
        stems = _extract_stems(text)
        return len(stems & reference_stems) / max(len(stems), 1)

    target_passages = [
        text
        for text in dict.fromkeys(passages)
        if has_sentence_ending(text) and not _has_link_or_open_quote(text) and compute_reference_overlap(text)
    ]
    while len(target_passages) > 1 and count_tokens(" ".join(target_passages)) > max_token_count:
        target_passages.remove(min(target_passages[1:], key=compute_reference_overlap))
    return " ".join(target_passages)


def _extract_stems(text: str, min_length: int = _MIN_CONTENT_TERM_LENGTH) -> set[str]:
    return {stem_word(term) for term in TERM_PATTERN.findall(text) if len(term) >= min_length}


def _has_link_or_open_quote(sentence: str) -> bool:
    return bool(_LINK_PATTERN.search(sentence)) or sentence.count('"') % 2 == 1


def _apply_rules(sentence: str, rules: Sequence[tuple[re.Pattern[str], str]]) -> str:
    """Apply each substitution, and capitalize the sentence after one that matched."""
    for pattern, replacement in rules:
        sentence, match_count = pattern.subn(replacement, sentence)
        if match_count:
            sentence = sentence[:1].upper() + sentence[1:]
    return sentence
