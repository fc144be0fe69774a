import json

import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.conversation_files import read_conversation
from modeling_tgdga.readers.formats.transcript import ReadOptions


def build_file(text, timestamp):
    return json.dumps({"messages": [{"sender_name": "Ana", "timestamp_ms": timestamp, "content": text}]})


def test_json_export_selects_chat_and_joins_numbered_files(write_export):
    path = write_export(
        {
            "choir/message_1.json": build_file("Later.", 2),
            "choir/message_2.json": build_file("Earlier.", 1),
            "work/message_1.json": build_file("Other.", 1),
        }
    )
    with pytest.raises(InputError, match="set chat to one of 'choir', 'work'"):
        read_conversation(path)
    assert str(read_conversation(path, options=ReadOptions(chat="choir"))) == "Ana: Earlier.\nAna: Later."
