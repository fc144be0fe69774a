import itertools
import string

import pytest

from modeling_tgdga.nlp.topic_model import TopicTable, fit_topics
from modeling_tgdga.schema.conversation import Turn

UNIQUE_WORDS = ["code" + "".join(letters) for letters in itertools.product(string.ascii_lowercase, repeat=2)]


def build_conversations(text, count, start=0):
    """Return `count` conversations that contain `text` and differ in one other word."""
    return [[Turn("Ana", f"{text} {word}"), Turn("Ben", "ok, Ana")] for word in UNIQUE_WORDS[start : start + count]]


def fit_vocabulary(conversations):
    return set(itertools.chain(*fit_topics(conversations, num_topics=2, words_per_topic=100, seed=0)))


def test_fit_topics_separates_two_subjects():
    conversations = build_conversations("the cheese olives pizza", 20)
    conversations += build_conversations("the platform tickets train", 20, start=20)
    topics = fit_topics(conversations, num_topics=2, words_per_topic=3, seed=0)
    assert sorted(map(sorted, topics)) == [["cheese", "olives", "pizza"], ["platform", "tickets", "train"]]
    assert [sum(topic.values()) for topic in topics] == pytest.approx([1, 1], abs=0.05)
    assert fit_topics(conversations, num_topics=2, words_per_topic=3, seed=0) == topics


def test_fit_topics_requires_word_in_twenty_conversations():
    conversations = build_conversations("invoice diagnosis diagnosis", 19) + build_conversations("invoice", 1, start=19)
    assert fit_vocabulary(conversations) == {"invoice"}


def test_fit_topics_counts_duplicates_once():
    duplicates = [[Turn(word, f"Password swordfish, {index}!")] for index, word in enumerate(UNIQUE_WORDS[:40])]
    assert fit_vocabulary(build_conversations("invoice", 20) + duplicates) == {"invoice"}


def test_fit_topics_drops_ubiquitous_words():
    conversations = build_conversations("hello invoice", 30) + build_conversations("hello", 200, start=30)
    assert fit_vocabulary(conversations) == {"invoice"}


@pytest.mark.parametrize("conversation_count", [0, 19])
def test_fit_topics_returns_empty_table_for_small_corpus(conversation_count):
    topics = fit_topics(build_conversations("invoice", conversation_count), num_topics=2, words_per_topic=3, seed=0)
    assert topics == []
    assert TopicTable(topics).find_topic_words([Turn("Ana", "invoice")]) == []


def test_find_topic_words_uses_only_leading_topics():
    words = ["apple", "bread", "cello", "drum", "eagle", "fence"]
    table = TopicTable([{word: 1.0} for word in words])
    assert table.find_topic_words([Turn("Ana", " ".join(words + words[:5]))]) == words[:5]
