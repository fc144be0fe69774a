"""Language identification with py3langid, tuned so that only a confident detection rejects an input."""

import random
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from ..errors import InputError
from .terms import STOP_WORDS

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

_SAMPLE_WINDOW_COUNT = 16
_SAMPLE_WINDOW_LENGTH = 500  # characters

# English prose has 20% to 40% of its bytes in stop words. Other languages share a few of them, such as "in" and "was".
_MIN_STOP_WORD_FRACTION = 0.2
_MIN_DISTINCT_STOP_WORD_COUNT = 6

_MIN_CONTEXT_WORD_COUNT = 3  # of supported text, for one foreign sentence to count as a quotation
_MIN_ASCII_WORD_COUNT = 5  # distinct words; fewer, such as "haha hehe", do not identify a language
# Related languages, such as Croatian and Bosnian, split their probability. A detection is therefore confident if the
# supported languages are ruled out, even if the most probable language is far from certain.
_MAX_SUPPORTED_PROBABILITY = 0.002
_MIN_DETECTED_PROBABILITY = 0.4

_MAX_CORPUS_SAMPLE_COUNT = 1000
_MIN_CORPUS_FRACTION = 0.02

_NON_LINGUISTIC_LABEL = "zxx"  # py3langid's class for numbers, markup and identifiers
_WORD_PATTERN = re.compile(r"[^\W\d_]+(?:'[a-z]+)?")
_ASCII_LETTER_PATTERN = re.compile(r"[A-Za-z]")
_SENTENCE_BOUNDARY_PATTERN = re.compile(r'(?<=[.!?:]) |[\n。！？"“”«»]')
_IDENTIFIER_PATTERN = re.compile(r"://|www\.|\w[@_/\\=]\w", re.ASCII)  # URLs, addresses, paths and code


def check_language(text: str, languages: Sequence[str] | None) -> None:
    """Reject `text` if it is confidently detected to be in none of `languages`.

    Names, URLs and a single foreign sentence do not count against a text. The run time is bounded, because only
    evenly spaced windows of a long text are examined.

    Args:
        text: The content of an input, one turn or passage per line, without speaker labels.
        languages: The ISO 639-1 codes that a model supports. `None` or an empty sequence disables the check.

    Raises:
        InputError: If most of `text` is in another language. The message names that language.
    """
    if languages and (detected_language := _detect_unsupported_language(_sample_text(text), languages)):
        supported_names = ", ".join(map(_format_language, languages))
        raise InputError(
            f"The input is in {_format_language(detected_language)}, but the model supports only {supported_names}. "
            "Translate the input, or use a model that was trained on its language."
        )


def detect_corpus_languages(texts: Iterable[str]) -> list[str]:
    """Return the languages that a model trained on `texts` should declare.

    Languages are added until no other one makes `check_language` reject 2% of a seeded sample of `texts`.

    Args:
        texts: One text per row, in the form that `check_language` takes.

    Returns:
        ISO 639-1 codes, most frequent first. The list is empty if no language is detected.
    """
    all_texts = list(texts)
    sampled_texts = random.Random(0).sample(all_texts, min(len(all_texts), _MAX_CORPUS_SAMPLE_COUNT))
    samples = list(map(_sample_text, sampled_texts))
    languages: list[str] = []
    while counts := Counter(filter(None, (_detect_unsupported_language(sample, languages) for sample in samples))):
        language, count = counts.most_common(1)[0]
        if count < _MIN_CORPUS_FRACTION * len(samples):
            break
        languages.append(language)
    return languages


def _sample_text(text: str) -> str:
    """Return `text` if it is short, else evenly spaced windows of it."""
    stride = len(text) // _SAMPLE_WINDOW_COUNT
    if stride <= _SAMPLE_WINDOW_LENGTH:
        return text
    starts = (index * stride for index in range(_SAMPLE_WINDOW_COUNT))
    return "\n".join(text[start : start + _SAMPLE_WINDOW_LENGTH] for start in starts)


def _detect_unsupported_language(text: str, languages: Collection[str]) -> str | None:
    """Return the language of `text` if it is confidently outside `languages`, else `None`."""
    if _has_english_stop_words(text):  # spares most English input the identifier's load time
        return None if "en" in languages else "en"
    if not set(languages) <= set(_load_identifier().labels):  # the identifier would mislabel a supported language
        return None

    supported_sentences: list[str] = []
    other_sentences: list[str] = []
    for sentence in filter(None, map(_remove_names, _SENTENCE_BOUNDARY_PATTERN.split(text))):
        is_supported = _identify_sentence(sentence) in languages
        (supported_sentences if is_supported else other_sentences).append(sentence)
    supported_text = " ".join(supported_sentences)
    if other_sentences and len(supported_text.split()) >= _MIN_CONTEXT_WORD_COUNT:
        other_sentences.remove(max(other_sentences, key=_count_bytes))  # a quotation may outweigh a short chat
    other_text = " ".join(other_sentences)
    is_too_short = other_text.isascii() and len(set(other_text.lower().split())) < _MIN_ASCII_WORD_COUNT
    if is_too_short or _count_bytes(other_text) <= _count_bytes(supported_text):
        return None

    language, probability, supported_probability = _classify_text(other_text, languages)
    is_confident = probability >= _MIN_DETECTED_PROBABILITY and supported_probability <= _MAX_SUPPORTED_PROBABILITY
    return language if is_confident and language != _NON_LINGUISTIC_LABEL else None


def _has_english_stop_words(text: str) -> bool:
    words = _extract_words(text)
    stop_words = [word for word in words if word in STOP_WORDS]
    is_frequent = sum(map(len, stop_words)) >= _MIN_STOP_WORD_FRACTION * sum(map(_count_bytes, words))
    return is_frequent and len(set(stop_words)) >= _MIN_DISTINCT_STOP_WORD_COUNT


def _remove_names(sentence: str) -> str:
    """Drop identifiers, tokens without letters and capitalized words, except a first word before a lowercase one."""
    tokens = [token for token in sentence.split() if _WORD_PATTERN.search(token)]
    tokens = [token for token in tokens if not _IDENTIFIER_PATTERN.search(token)]
    latin_tokens = [token for token in tokens if _ASCII_LETTER_PATTERN.search(token)]
    if 2 * len(latin_tokens) >= len(tokens) and not STOP_WORDS.isdisjoint(map(str.lower, latin_tokens)):
        tokens = latin_tokens  # in an English sentence, words in another script are names or quotations
    is_name = [token.istitle() for token in tokens]
    if len(tokens) > 1 and not is_name[1]:
        is_name[0] = False
    return " ".join(token for token, is_dropped in zip(tokens, is_name, strict=True) if not is_dropped)


def _identify_sentence(sentence: str) -> str:
    """Return the most probable language. A majority of stop words means English, which helps on short sentences."""
    words = _extract_words(sentence)
    if 2 * len(STOP_WORDS.intersection(words)) > max(len(words), 2):
        return "en"
    return _load_identifier().classify(sentence)[0]


def _classify_text(text: str, languages: Collection[str]) -> tuple[str, float, float]:
    """Return the most probable language, its probability, and the total probability of `languages`."""
    ranking = _load_identifier().rank(text)
    top_language, top_probability = ranking[0]
    return top_language, top_probability, sum(probability for code, probability in ranking if code in languages)


@cache
def _load_identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # Varieties without an ISO 639-1 code, such as Nigerian Pidgin or Cantonese, count as the nearest language with one.
    identifier.set_languages([_NON_LINGUISTIC_LABEL, *(code for code in identifier.labels if len(code) == 2)])
    return identifier


def _extract_words(text: str) -> list[str]:
    return _WORD_PATTERN.findall(text.lower().replace("’", "'"))


def _count_bytes(text: str) -> int:
    """Return the UTF-8 length, which compares scripts more fairly than the number of characters."""
    return len(text.encode(errors="replace"))


def _format_language(code: str) -> str:
    from iso639 import Lang, is_language  # loads 2 MB of tables

    return f"{Lang(code).name.partition(' (')[0]} ({code})" if is_language(code, "pt1") else code
