"""The text from which a recurrent backbone learns its BPE vocabulary."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ...data.loading import DataSet
from ...errors import InputError
from ...nlp.normalization import normalize_for_model
from ...nlp.topic_model import MIN_CONVERSATION_COUNT
from ...schema.cluster import Cluster

_MAX_ROW_COUNT = 15_000  # per data set
# A BPE token never spans two matches.
_WORD_PATTERN = re.compile(r" ?(?:'(?:[stmd]|re|ve|ll)|[^\W\d_]+|\d+|(?:[^\w\s]|_)+)")


def iterate_vocabulary_texts(datasets: Iterable[DataSet]) -> Iterator[str]:
    """Yield the inputs and summaries as the tokenizer receives them, without their rare words.

    BPE would merge a rare word, such as a surname or a password, into one token, and the vocabulary is published with
    the model. A word is therefore omitted unless it occurs with `MIN_CONVERSATION_COUNT` distinct inputs. It can still
    be encoded, as several tokens.

    Args:
        datasets: the training data sets.

    Yields:
        Each run of consecutive frequent words.
    """
    texts_by_input: dict[str, list[str]] = {}
    for dataset in datasets:
        for row in itertools.islice(dataset, _MAX_ROW_COUNT):
            with suppress(InputError):  # invalid rows are reported when the examples are read
                model_input = row.parse_input()
                # Rows that differ only in their query or triples share one input.
                input_key = str(model_input.documents if isinstance(model_input, Cluster) else model_input)
                texts = [*str(model_input).splitlines(), *row.get_summaries()]
                texts_by_input.setdefault(input_key, []).extend(" " + normalize_for_model(text) for text in texts)

    document_frequencies: Counter[str] = Counter()
    for texts in texts_by_input.values():
        document_frequencies.update({_fold_word(word) for text in texts for word in _WORD_PATTERN.findall(text)})

    def is_frequent(word: str) -> bool:
        return document_frequencies[_fold_word(word)] >= MIN_CONVERSATION_COUNT

    for text in itertools.chain.from_iterable(texts_by_input.values()):
        for are_frequent, words in itertools.groupby(_WORD_PATTERN.findall(text), is_frequent):
            if are_frequent:
                yield "".join(words)


def _fold_word(word: str) -> str:
    return word.lstrip().lower()
