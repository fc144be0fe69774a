import itertools

import pytest
from transformers import AutoTokenizer

from modeling_tgdga import TGDGATokenizer
from modeling_tgdga.errors import InputError

CHAT = "Ana: Pizza or the train?\nBen: pizza\nAna: Thanks"
TOPICS = [{"pizza": 0.5, "olives": 0.3, "ana": 0.2}, {"train": 0.6, "tickets": 0.4}]


@pytest.fixture(scope="module", params=["bart", "t5"])
def backbone_directory(request, backbones):
    return backbones[request.param]


@pytest.fixture(scope="module")
def tokenizer(backbone_directory):
    return TGDGATokenizer.from_backbone(backbone_directory, {"topics": TOPICS})


@pytest.fixture(scope="module")
def numbering_tokenizer(backbone_directory):
    return TGDGATokenizer.from_backbone(backbone_directory, {"topics": TOPICS, "number_turns": True})


def decode_spans(tokenizer, encoded, structure_name):
    """Return the id and the text of each run of tokens with the same nonzero structure id."""
    runs = itertools.groupby(zip(encoded[structure_name], encoded["input_ids"], strict=True), key=lambda pair: pair[0])
    return [(span_id, tokenizer.decode([token for _, token in run]).strip()) for span_id, run in runs if span_id]


def test_structure_ids_mark_utterances_speakers_and_topic_words(tokenizer):
    encoded = tokenizer(CHAT)
    lines = CHAT.splitlines()
    assert decode_spans(tokenizer, encoded, "utterance_ids") == list(zip([1, 2, 3], lines, strict=True))
    assert decode_spans(tokenizer, encoded, "speaker_ids") == list(zip([1, 2, 1], lines, strict=True))
    assert decode_spans(tokenizer, encoded, "topic_ids") == [(1, "Pizza"), (2, "train"), (1, "pizza")]
    assert tokenizer.topic_words(CHAT + ", says Ana") == ["pizza", "train"]


def test_text_and_turns_have_same_encoding(tokenizer):
    turns = [dict(zip(("speaker", "text"), line.split(": "), strict=True)) for line in CHAT.splitlines()]
    assert tokenizer(turns) == tokenizer(CHAT) == tokenizer("\ufeff" + CHAT.replace("\n", " \r\n\r\n"))
    assert tokenizer([turns, CHAT])["topic_ids"] == [tokenizer(CHAT)["topic_ids"]] * 2


def test_long_input_is_not_truncated_by_default(tokenizer):
    assert max(tokenizer("\n".join([CHAT] * 200))["utterance_ids"]) == 600


@pytest.mark.parametrize("empty_input", ["", " \r\n", [], ["Ana: hi", ""], [{"speaker": "Ana", "text": " "}]])
def test_empty_input_is_refused(tokenizer, empty_input):
    with pytest.raises(InputError, match="empty"):
        tokenizer(empty_input)


def test_fit_topics_replaces_saved_table(backbones, tmp_path):
    tokenizer = TGDGATokenizer.from_backbone(backbones["bart"], {"topics": TOPICS})
    chats = [f"Ana: The printer needs toner for {letter * 4}." for letter in "abcdefghijklmnopqrstuvwxyz"]
    tokenizer.fit_topics(chats, num_topics=1, words_per_topic=5)
    tokenizer.save_pretrained(tmp_path)
    for fitted_tokenizer in (tokenizer, AutoTokenizer.from_pretrained(tmp_path)):
        assert fitted_tokenizer.topic_words("Ana: pizza, toner or printer?") == ["toner", "printer"]


def test_numbered_turns_have_prefix_and_escaped_delimiters(numbering_tokenizer):
    encoded = numbering_tokenizer([{"speaker": "Ana|1", "text": "[2] Pizza?"}, {"speaker": "Ben", "text": "train"}])
    expected_spans = [(1, "[1] Ana/1: (2) Pizza?"), (2, "[2] Ben: train")]
    assert decode_spans(numbering_tokenizer, encoded, "utterance_ids") == expected_spans
    assert decode_spans(numbering_tokenizer, encoded, "speaker_ids") == expected_spans
    assert decode_spans(numbering_tokenizer, encoded, "topic_ids") == [(1, "Pizza"), (2, "train")]


def test_number_turns_is_saved_only_when_enabled(tokenizer, numbering_tokenizer, tmp_path):
    tokenizer.save_pretrained(tmp_path / "default")
    assert "number_turns" not in (tmp_path / "default/tokenizer_config.json").read_text()
    numbering_tokenizer.save_pretrained(tmp_path / "numbered")
    for load_tokenizer in (AutoTokenizer.from_pretrained, TGDGATokenizer.from_backbone):
        loaded_tokenizer = load_tokenizer(tmp_path / "numbered")
        assert loaded_tokenizer.init_options == {"topics": TOPICS, "number_turns": True}
        assert loaded_tokenizer(CHAT) == numbering_tokenizer(CHAT)


def test_question_follows_conversation_without_structure_ids(numbering_tokenizer):
    question = "Who wants\n[pizza] </s>?"
    encoded = numbering_tokenizer(CHAT, question)
    conversation_only = numbering_tokenizer(CHAT)
    length = len(conversation_only["input_ids"])
    question_ids = encoded["input_ids"][length:]
    assert numbering_tokenizer.decode(question_ids, skip_special_tokens=True) == "Question: Who wants (pizza) </s>?"
    for name in numbering_tokenizer.structure_names:
        assert encoded[name] == conversation_only[name] + [0] * len(question_ids)
    batch = numbering_tokenizer(["Ana: hi", CHAT], ["Who?", question], padding=True)
    assert {name: rows[1] for name, rows in batch.items()} == dict(encoded)


@pytest.mark.parametrize(
    ("text", "questions"), [(CHAT, ["Who?"]), ([CHAT], "W"), ([CHAT, CHAT], ["Who?"]), ([CHAT], [None]), (None, "Who?")]
)
def test_questions_must_match_batch_structure(numbering_tokenizer, text, questions):
    with pytest.raises(InputError, match="one string per input"):
        numbering_tokenizer(text, questions)
