import itertools
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling_tgdga.errors import InputError
from modeling_tgdga.nlp.segmentation import segment_conversation, split_into_chunks, split_long_turns, split_to_fit
from modeling_tgdga.schema.conversation import Turn

TOPICS = ["train ticket platform luggage", "pizza olives oven cheese", "printer toner paper repair"]
TEXTS = st.lists(st.text("abé1:.?/", min_size=1, max_size=9), min_size=1, max_size=12).map(" ".join)


def build_turns(*turn_counts):
    """Return a conversation with `turn_counts[index]` consecutive turns on `TOPICS[index]`."""
    rng = random.Random(0)
    turn_topics = (topic.split() for topic, count in zip(TOPICS, turn_counts, strict=False) for _ in range(count))
    texts = (f"It is all about the {' and the '.join(rng.sample(words, 2))}." for words in turn_topics)
    return [Turn(("Ana", "Ben")[index % 2], text) for index, text in enumerate(texts)]


def list_characters(turns):
    return [(turn.speaker, character) for turn in turns for character in turn.text if character != " "]


def test_segment_conversation_splits_at_topic_changes():
    outline = segment_conversation(build_turns(21, 43, 30))
    assert outline.sections == [range(21), range(21, 64), range(64, 94)]
    assert [set(words) for words in outline.topic_words] == [set(topic.split()) for topic in TOPICS]


def test_segment_conversation_locates_decision():
    turns = [*build_turns(9), Turn("Ana", "We decided to move the launch to March 14.")]
    assert segment_conversation(turns).decision_windows == [range(7, 10)]


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(["word ", "Two things. ", "字", "um? "]), st.integers(0, 700)), min_size=1))
def test_segment_conversation_covers_all_text_in_order(repetitions):
    turns = [Turn("Ana", (text * count).strip()) for text, count in repetitions[:4]]
    passage_turns = [passage.turn for passage in split_long_turns(turns)]
    assert list_characters(passage_turns) == list_characters(turns)
    assert list(itertools.chain(*segment_conversation(passage_turns).sections)) == list(range(len(passage_turns)))


def test_split_long_turns_keeps_turn_numbers():
    passages = split_long_turns([Turn("Ana", "Yes. No."), Turn("Ben", " ".join(["The bus is late."] * 50))])
    assert [passage.turn_number for passage in passages] == [1] + [2] * 50


def test_split_into_chunks_limits_length_and_skips_empty_turns():
    turns = [Turn("Ana", text) for text in ("first", "a" * 900, "", "b" * 900, "")]
    assert split_into_chunks(turns, range(1, 5)) == [[turns[1]], [turns[3]]]
    assert split_into_chunks(turns, range(4, 5)) == []


@given(st.lists(st.tuples(st.sampled_from(["Ana", "SPEAKER_00"]), TEXTS), min_size=1, max_size=8), st.integers(20, 80))
def test_split_to_fit_preserves_text_within_limit(pairs, max_length):
    def is_within_limit(chunk):
        return sum(len(str(turn)) for turn in chunk) <= max_length

    turns = [Turn(*pair) for pair in pairs]
    chunks = split_to_fit(turns, lambda chunk: chunk if is_within_limit(chunk) else None)
    assert all(map(is_within_limit, chunks))
    assert list_characters(itertools.chain(*chunks)) == list_characters(turns)


def test_split_to_fit_prefers_sentence_boundary():
    turn = Turn("Ana", "One two three. Four five six seven.")
    chunks = split_to_fit([turn], lambda chunk: chunk if len(chunk[0].text) < 25 else None)
    assert chunks == [[Turn("Ana", "One two three.")], [Turn("Ana", "Four five six seven.")]]


def test_split_to_fit_rejects_oversized_label():
    with pytest.raises(InputError, match="'Ana': the speaker labels alone exceed"):
        split_to_fit([Turn("Ana", "hello")], lambda chunk: None)
