"""The topic table: fitted by LDA at training time, and applied with NumPy alone."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ..schema.conversation import Turn, get_speakers

# At least three letters that end a word, such as "Brien" in a speaker's name, but not "didn" or "<photo>".
_WORD_END_PATTERN = re.compile(r"(?<![^\W\d_])[^\W\d_]{3,}+(?![\w'>])")
TOPIC_WORD_PATTERN = re.compile(rf"(?<![\w'<]){_WORD_END_PATTERN.pattern}")

# The table is saved with the tokenizer and published with it, so it must not reveal a word of a single conversation.
MIN_CONVERSATION_COUNT = 20
# A word in more conversations than both limits is too frequent to indicate a topic.
_MAX_CONVERSATION_FRACTION = 0.05
_MAX_CONVERSATION_COUNT = 100

_LEADING_TOPIC_COUNT = 5
_INFERENCE_STEP_COUNT = 10
_UNLISTED_PROBABILITY = 1e-5

Topics = Sequence[Mapping[str, float]]


def fit_topics(
    conversations: Iterable[Sequence[Turn]], num_topics: int, words_per_topic: int, seed: int
) -> list[dict[str, float]]:
    """Fit LDA on the words that occur in at least `MIN_CONVERSATION_COUNT` distinct conversations.

    Args:
        conversations: The training conversations. Those with the same set of words count once.
        num_topics: The number of topics.
        words_per_topic: The number of words to keep per topic.
        seed: The random seed of LDA.

    Returns:
        The most probable words of each topic with their probabilities, or an empty list if no word qualifies.
    """
    # scikit-learn is slow to import, and inference does not need it.
    from sklearn.decomposition import LatentDirichletAllocation
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

    word_lists = (
        [word for word in _extract_candidate_words(turns) if word not in ENGLISH_STOP_WORDS] for turns in conversations
    )
    documents = list({frozenset(words): words for words in word_lists}.values())
    conversation_counts = Counter(word for words in documents for word in set(words))
    max_count = max(_MAX_CONVERSATION_FRACTION * len(documents), _MAX_CONVERSATION_COUNT)
    vocabulary = sorted(
        word for word, count in conversation_counts.items() if MIN_CONVERSATION_COUNT <= count <= max_count
    )
    if not vocabulary:
        return []

    word_counts = CountVectorizer(analyzer=list, vocabulary=vocabulary).transform(documents)
    weights = LatentDirichletAllocation(num_topics, random_state=seed).fit(word_counts).components_  # [topic, word]
    return [
        {vocabulary[index]: float(f"{row[index]:.3g}") for index in np.argsort(-row, kind="stable")[:words_per_topic]}
        for row in weights / weights.sum(axis=1, keepdims=True)
    ]


class TopicTable:
    """Finds the topic words of a conversation: those of its words that one of its leading topics lists.

    Args:
        topics: The words of each topic with their probabilities. It may be empty.
    """

    def __init__(self, topics: Topics) -> None:
        vocabulary = sorted({word for topic in topics for word in topic})
        self._word_indices = {word: index for index, word in enumerate(vocabulary)}
        self._probabilities = np.zeros((len(vocabulary), len(topics)))  # [word, topic]
        for topic_index, topic in enumerate(topics):
            self._probabilities[[self._word_indices[word] for word in topic], topic_index] = list(topic.values())

    def find_topic_words(self, turns: Sequence[Turn]) -> list[str]:
        """Infer the topic mixture of a conversation, and select the words of its five leading topics.

        Args:
            turns: The conversation.

        Returns:
            The lowercase topic words, in order of first appearance.
        """
        counts = Counter(word for word in _extract_candidate_words(turns) if word in self._word_indices)
        if not counts:
            return []
        probabilities = self._probabilities[[self._word_indices[word] for word in counts]]
        likelihoods = probabilities + _UNLISTED_PROBABILITY
        frequencies = np.array(list(counts.values()))
        mixture = np.ones(probabilities.shape[1])
        for _ in range(_INFERENCE_STEP_COUNT):  # expectation-maximization with fixed topics
            mixture = mixture * ((frequencies / (likelihoods @ mixture)) @ likelihoods)
        leading_topics = np.argsort(-mixture, kind="stable")[:_LEADING_TOPIC_COUNT]
        return [word for word, row in zip(counts, probabilities[:, leading_topics], strict=True) if row.any()]


def _extract_candidate_words(turns: Sequence[Turn]) -> list[str]:
    """Return the lowercase words of `turns` without the speakers' names, so that topics do not depend on those."""
    names = {word.lower() for speaker in get_speakers(turns) for word in _WORD_END_PATTERN.findall(speaker)}
    words = (word.lower() for turn in turns for word in TOPIC_WORD_PATTERN.findall(turn.text))
    return [word for word in words if word not in names]
