import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.cluster import parse_cluster
from modeling_tgdga.readers.conversation import parse_conversation
from modeling_tgdga.schema.cluster import Cluster
from modeling_tgdga.schema.conversation import Conversation
from modeling_tgdga.summarization.inputs import parse_source
from support import tiny_models
from support.scripted_pipeline import build_scripted_pipeline

CHAT = tiny_models.DIALOGUES[0]
RUSSIAN_LINES = [
    "Кто сегодня заберёт посылку с почты после работы?",
    "Я могу зайти туда около шести часов вечера.",
    "Спасибо, тогда не забудь взять с собой паспорт.",
]
RUSSIAN_CHAT = "\n".join(f"{name}: {line}" for name, line in zip(("Ira", "Oleg", "Ira"), RUSSIAN_LINES, strict=True))
ZOOM_CHAT = (
    "09:00:01 From Ana to Everyone:\n\tWho will book the train?\n"
    "09:00:20 From Ben to Ana(Direct Message):\n\tI am resigning.\n"
    "09:00:40 From Cleo to Everyone:\n\tI will book it.\n"
)


def test_parse_source_returns_parsed_input_unchanged():
    conversation = parse_conversation(CHAT)
    cluster = parse_cluster(tiny_models.CLUSTERS[0])
    assert parse_source(conversation, (Conversation,)) is conversation
    assert parse_source(cluster, (Cluster,)) is cluster
    assert parse_source(CHAT, ()) is CHAT


def test_parse_source_flattens_cluster_for_pointer_generator():
    source = parse_source({"documents": ["Trains are late.", "Buses are full."]}, (Conversation, Cluster))
    assert [(turn.speaker, turn.text) for turn in source] == [("", "Trains are late."), ("", "Buses are full.")]


@pytest.mark.parametrize(
    ("value", "input_types", "message"),
    [
        (tiny_models.CLUSTERS[0], (Conversation,), "memsum-news"),
        (tiny_models.CLUSTERS[2], (), "Only MemSum"),
        (tiny_models.CLUSTERS[2], (Conversation, Cluster), "Only MemSum"),
        (parse_conversation(CHAT), (Cluster,), "tgdga-minutes"),
    ],
)
def test_parse_source_rejects_unsupported_input(value, input_types, message):
    with pytest.raises(InputError, match=message):
        parse_source(value, input_types)


@pytest.mark.parametrize("model_type", ["tgdga", "memsum", "t5"])
def test_pipeline_omits_private_messages_by_default(request, backbones, model_type):
    model_directory = backbones.get(model_type) or request.getfixturevalue(f"{model_type}_directory")
    summarizer = build_scripted_pipeline(model_directory, str)
    assert "resigning" not in str(summarizer(ZOOM_CHAT))
    assert "resigning" in summarizer(ZOOM_CHAT, include_private=True)[0]["summary_text"]


@pytest.mark.parametrize(
    ("model_type", "value"),
    [("tgdga", RUSSIAN_CHAT), ("memsum", {"documents": RUSSIAN_LINES})],
    ids=["chat", "cluster"],
)
@pytest.mark.slow
def test_pipeline_checks_declared_languages(request, model_type, value):
    summarizer = build_scripted_pipeline(request.getfixturevalue(f"{model_type}_directory"), lambda _: "It is late.")
    summarizer.model.config.languages = ["en"]
    with pytest.raises(InputError, match="Russian"):
        summarizer(value)
    assert summarizer.calls == []
    rejected, accepted = summarizer([value, CHAT], keep_going=True)
    assert "Russian" in rejected["error"]
    assert "summary_text" in accepted
    for languages in (["en", "ru"], None):
        summarizer.model.config.languages = languages
        assert summarizer(value)[0]["summary_text"]


@pytest.mark.parametrize(
    ("value", "expected_query"),
    [
        ("It rained.", "Why?"),
        ({"documents": ["It rained."]}, "Why?"),
        ({"documents": "Rain.", "query": "Who?"}, "Who?"),
    ],
)
def test_parse_source_uses_query_for_cluster_without_one(value, expected_query):
    assert parse_source(value, (Cluster,), query="Why?").query == expected_query
