import gzip
import json

import pytest

from modeling_tgdga.readers.files import MemoryFile
from modeling_tgdga.schema.cluster import Cluster
from modeling_tgdga.schema.conversation import Conversation, get_speakers
from modeling_tgdga.serving.bodies import Upload
from modeling_tgdga.serving.schemas import Parameters
from modeling_tgdga.serving.sources import parse_request_input
from support.tiny_models import DIALOGUES

PARAGRAPH = "The harbour reopened on Monday after the storm, and the first ferries left at noon. " * 5
CAPTIONS = f"WEBVTT\n\n00:00:01.000 --> 00:00:09.000\n{PARAGRAPH}\n"


def parse_value(value, served_types=(Conversation, Cluster), **parameters):
    return parse_request_input(value, Parameters(**parameters), served_types)


def build_upload(*texts):
    return Upload([MemoryFile(f"{index}.txt", text.encode()) for index, text in enumerate(texts)])


@pytest.mark.parametrize(
    ("text", "expected_type"),
    [
        (DIALOGUES[1], Conversation),
        ("Ana: Can you send the deck?", Conversation),
        (f"Ana: {PARAGRAPH}\nBen: {PARAGRAPH}", Conversation),
        (CAPTIONS, Conversation),
        (PARAGRAPH, Cluster),
        (f"OSLO: {PARAGRAPH}", Cluster),
        (f"Harbour reopens\n{PARAGRAPH}\nPhoto: Ana Lund\n{PARAGRAPH}\nThe mayor said: we were lucky.", Cluster),
    ],
)
def test_input_type_is_detected_from_content(text, expected_type):
    for value in (text, build_upload(text), build_upload(text, f"{text} ")):
        assert type(parse_value(value)) is expected_type


def test_parameters_and_served_types_override_detection():
    assert isinstance(parse_value(PARAGRAPH, cluster=False), Conversation)
    assert isinstance(parse_value(PARAGRAPH, served_types=[Conversation]), Conversation)
    assert isinstance(parse_value(DIALOGUES[0], cluster=True), Cluster)
    cluster = parse_value(build_upload(PARAGRAPH), query="ferries", triples=[["harbour", "is in", "Oslo"]])
    assert (cluster.query, len(cluster.triples)) == ("ferries", 1)


def test_reader_options_apply_to_text_json_and_files():
    messages = [
        {"speaker": "S1", "text": "Early.", "time": "09:00"},
        {"speaker": "S2", "text": "Late.", "time": "11:00"},
    ]
    compressed_file = MemoryFile("chat.json.gz", gzip.compress(json.dumps(messages).encode()))
    for value in (messages, json.dumps(messages), Upload([compressed_file])):
        assert get_speakers(parse_value(value, speakers={"S2": "Ben"}, since="10:00")) == ["Ben"]


def test_string_and_file_name_are_never_paths(tmp_path):
    path = tmp_path / "chat.txt"
    path.write_text(DIALOGUES[0])
    assert "tickets" not in str(parse_value(str(path)))
    assert str(parse_value(Upload([MemoryFile(str(path), DIALOGUES[1].encode())]))) == DIALOGUES[1]
