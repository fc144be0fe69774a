"""Each input takes a fraction of a second in linear time, and minutes in quadratic time."""

import time

import pytest

from modeling_tgdga.faithfulness.attribution import PassageIndex
from modeling_tgdga.faithfulness.lexical import LexicalSupportChecker
from modeling_tgdga.nlp.decisions import find_decision_windows
from modeling_tgdga.nlp.disfluencies import remove_disfluencies
from modeling_tgdga.nlp.language import check_language
from modeling_tgdga.nlp.normalization import normalize_text
from modeling_tgdga.nlp.sentences import split_passages
from modeling_tgdga.nlp.speakers import choose_aliases, find_nonstandard_labels, rename_speakers
from modeling_tgdga.nlp.topic_model import TopicTable
from modeling_tgdga.schema.conversation import Turn

MAX_CPU_SECONDS = 10


@pytest.mark.parametrize("unit", ["a", "ay", "u", ",", ".)", "1,", "A_", "{a", '"a. ', "\u0301\u0316"])
def test_text_functions_handle_repetitive_input(unit):
    text = unit * (100_000 // len(unit)) + "a1"
    turn = Turn(text, text)
    start = time.process_time()
    normalize_text(text)
    check_language(text, ["en"])
    list(split_passages(text))
    remove_disfluencies(turn)
    find_decision_windows([turn], {})
    find_nonstandard_labels([turn])
    TopicTable([]).find_topic_words([turn])
    LexicalSupportChecker(text).find_unsupported_terms(text)
    PassageIndex([text]).find_sources(text)
    assert time.process_time() - start < MAX_CPU_SECONDS


def test_split_passages_handles_very_long_word():
    start = time.process_time()
    assert len(list(split_passages("a" * 15_000_000))) == 50_000
    assert time.process_time() - start < MAX_CPU_SECONDS


def test_rename_speakers_handles_many_speakers():
    turns = [Turn(f"user_{index}", f"ask user_{index + 1}") for index in range(30_000)]
    start = time.process_time()
    renamed_turns = rename_speakers(turns, choose_aliases(find_nonstandard_labels(turns), turns))
    assert time.process_time() - start < MAX_CPU_SECONDS
    assert str(renamed_turns[20_000]) == "Person20001: ask Person20002"
