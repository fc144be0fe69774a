import tempfile

import pytest

from support.scripted_minutes import CHAT

pytestmark = pytest.mark.xdist_group("bodies")

FILES = [("files", ("chat.txt", CHAT))]
UNCLOSED_FORM = f'--b\r\nContent-Disposition: form-data; name="files"; filename="a.txt"\r\n\r\n{CHAT}'


def test_form_fields_are_parameters(scripted_client):
    data = {"speakers": '{"Ana": "Mei"}', "query": "Who orders?", "max_words": "30", "since": ""}
    result = scripted_client.post("/summarize", files=FILES, data=data).json()
    assert (result["answered"], result["sentences"][0]["sources"][0]["speaker"]) == (True, "Mei")


def test_large_upload_stays_in_memory(scripted_client, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", None)  # a spooled file calls it to move to disk
    padded_file = ("files", ("chat.json", '[{"speaker": "Ana", "text": "Hello."}]' + " " * 3_000_000))
    assert scripted_client.post("/", files=[padded_file]).json() == [{"summary_text": "Ana: Hello."}]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"files": {"files": (None, "chat.txt")}}, "no file"),
        ({"files": FILES, "data": {"max_words": ["1", "2"]}}, "twice"),
        ({"files": FILES, "data": {"speakers": "Ana=Mei"}}, "`speakers`"),
        ({"files": FILES, "data": {"max_word": "9"}}, "`max_word`"),
        ({"files": {"files": ("chat.txt", b"\0\0\0\1")}}, "binary"),
        ({"files": {"files": ("rows.jsonl", '{"dialogue": "Ana: Hi"}\n' * 2)}}, "as a JSON list in `inputs`"),
        ({"files": {"files": ("articles.json", '["It rained."]')}}, "set `cluster`"),
        ({"content": "text", "headers": {"Content-Type": "multipart/form-data"}}, "boundary"),
        ({"content": UNCLOSED_FORM, "headers": {"Content-Type": "multipart/form-data; boundary=b"}}, "no closing"),
    ],
)
def test_invalid_form_gets_422_with_cause(scripted_client, arguments, cause):
    response = scripted_client.post("/summarize", **arguments)
    assert response.status_code == 422
    assert cause in response.json()["error"]
