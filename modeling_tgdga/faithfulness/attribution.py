"""Attribution of summary sentences to the passages of the input."""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence

from ..nlp.terms import compute_idf, extract_terms

_MAX_SOURCE_COUNT = 3
_BIGRAM_WEIGHT = 0.5
_SPEAKER_WEIGHT = 0.2  # only breaks ties, because a summary names nearly every speaker
_MIN_GAIN_FRACTION = 0.2  # of the first source's gain, for a further source
_WORD_PATTERN = re.compile(r"\w+")


class PassageIndex:
    """An inverted index of passages by their terms and term bigrams.

    Args:
        passages: The text of each passage.
        speakers: The speaker label of each passage, or an empty sequence for documents.
    """

    def __init__(self, passages: Sequence[str], speakers: Sequence[str] = ()) -> None:
        self._passages = passages
        self._passage_features = list(map(_extract_features, passages))
        self._feature_weights = {
            feature: idf * (_BIGRAM_WEIGHT if " " in feature else 1)
            for feature, idf in compute_idf(self._passage_features).items()
        }
        self._postings = build_postings(self._passage_features)
        self._speaker_postings = build_postings([set(_WORD_PATTERN.findall(speaker)) for speaker in speakers])

    def find_sources(self, sentence: str) -> list[int]:
        """Greedily select up to three passages that together cover the weighted features of a sentence.

        Args:
            sentence: One sentence of a summary.

        Returns:
            Passage indices in ascending order. If `sentence` shares no term with any passage, the result is the longest
            passage of a speaker that it names, or is empty.
        """
        words = _WORD_PATTERN.findall(sentence)
        speaker_indices = {index for word in words for index in self._speaker_postings.get(word, ())}
        uncovered_features = sorted(_extract_features(sentence) & self._feature_weights.keys())
        source_indices: list[int] = []
        min_gain = 0.0
        while uncovered_features and len(source_indices) < _MAX_SOURCE_COUNT:
            gains: dict[int, float] = defaultdict(float)
            for feature in uncovered_features:
                for index in self._postings[feature]:
                    gains[index] += self._feature_weights[feature]
            best_index = max(
                gains, key=lambda index: (gains[index] + _SPEAKER_WEIGHT * (index in speaker_indices), -index)
            )
            if gains[best_index] < min_gain:
                break
            min_gain = min_gain or _MIN_GAIN_FRACTION * gains[best_index]
            source_indices.append(best_index)
            covered_features = self._passage_features[best_index]
            uncovered_features = [feature for feature in uncovered_features if feature not in covered_features]
        if source_indices:
            return sorted(source_indices)
        return sorted(speaker_indices, key=lambda index: (-len(self._passages[index]), index))[:1]


def _extract_features(text: str) -> set[str]:
    terms = extract_terms(text)
    return {*terms, *map(" ".join, itertools.pairwise(terms))}


def build_postings(key_sets: Sequence[set[str]]) -> dict[str, list[int]]:
    """Map each key to the indices of the sets that contain it."""
    postings = defaultdict(list)
    for index, keys in enumerate(key_sets):
        for key in keys:
            postings[key].append(index)
    return dict(postings)
