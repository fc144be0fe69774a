import json
import zipfile

import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.conversation_files import read_conversation
from modeling_tgdga.readers.formats.transcript import ReadOptions

USERS = json.dumps([{"id": "U1", "real_name": "Ana"}, {"id": "U2", "name": "ben"}])


def build_day(*texts):
    return json.dumps(
        [{"type": "message", "ts": f"{ts}.5", "user": "U1", "text": text} for ts, text in enumerate(texts)]
    )


def read_texts(path, **options):
    return sorted(turn.text for turn in read_conversation(path, **options))


def test_export_resolves_names_and_orders_threads(write_export):
    messages = [
        {"ts": "1.0", "user": "U2", "subtype": "channel_join", "text": "<@U2> has joined the channel"},
        {"ts": "2.0", "user": "U1", "thread_ts": "2.0", "text": "<@U2> see <https://example.org|the plan>"},
        {"ts": "3.0", "user": "U1", "text": "Lunch &amp; tea?"},
        {"ts": "4.9", "user": "U2", "thread_ts": "2.0", "text": "Seen."},
    ]
    day = json.dumps([{"type": "message", **message} for message in messages])
    conversation = read_conversation(write_export({"users.json": USERS, "team/2025-03-04.json": day}))
    assert str(conversation) == "Ana: ben see the plan\nben: Seen.\nAna: Lunch & tea?"
    assert conversation[1].time == "1970-01-01T00:00:04+00:00"


@pytest.mark.parametrize(
    ("directory_name", "manifests"),
    [
        ("D1", {"dms.json": [{"id": "D1"}]}),
        ("trio", {"mpims.json": [{"id": "G1", "name": "trio"}]}),
        ("hr", {"groups.json": [{"id": "G2", "name": "hr"}]}),
        ("G2", {"groups.json": [{"id": "G2", "name": "hr"}]}),
        ("ge\u0301rance", {"groups.json": [{"id": "G2", "name": "gérance"}]}),
        ("hr", {"channels.json": [{"name": "general"}, {"name": "hr", "is_private": True}]}),
        ("hr", {"channels.json": [{"name": "general"}]}),
        ("D07QK2M9ZAB", {}),
        ("mpdm-ana--ben--cleo-1", {}),
    ],
    ids=["dms", "mpims", "groups", "group-id", "decomposed", "is-private", "unlisted", "dm-id", "mpdm-name"],
)
def test_private_channel_is_excluded_and_counted(write_export, caplog, directory_name, manifests):
    files = {name: json.dumps(records) for name, records in manifests.items()}
    files["general/2025-03-04.json"] = build_day("public")
    files[f"{directory_name}/2025-03-04.json"] = build_day("secret 1", "secret 2")
    path = write_export(files)
    assert read_texts(path) == ["public"]
    assert read_texts(path, include_private=True) == ["public", "secret 1", "secret 2"]
    (warning,) = caplog.messages
    assert warning.startswith("Left out 2 private messages ")


def test_private_channel_as_sole_input_is_read(tmp_path, caplog):
    (tmp_path / "users.json").write_text(USERS)
    (tmp_path / "dms.json").write_text('[{"id": "D07QK2M9ZAB"}]')
    for name in ("general", "D07QK2M9ZAB"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "2025-03-04.json").write_text(build_day(name))
    assert str(read_conversation(tmp_path / "D07QK2M9ZAB")) == "Ana: D07QK2M9ZAB"
    assert read_texts(tmp_path / "D07QK2M9ZAB/2025-03-04.json") == ["D07QK2M9ZAB"]
    assert not caplog.messages


def test_zip_with_root_directory_and_unflagged_utf8_names(tmp_path):
    path = tmp_path / "export.zip"
    with zipfile.ZipFile(path, "w") as zip_file:
        zip_file.writestr("root/channels.json", json.dumps([{"name": "café"}]))
        zip_file.writestr("root/groups.json", json.dumps([{"name": "hr"}]))
        zip_file.writestr("root/cafXX/2025-03-04.json", build_day("public"))
        zip_file.writestr("root/hr/2025-03-04.json", build_day("secret"))
    path.write_bytes(path.read_bytes().replace(b"cafXX", "café".encode()))
    assert read_texts(path) == ["public"]


@pytest.mark.parametrize("content", ["[{", '{"id": "D1"}', '["D1"]'])
def test_malformed_manifest_is_rejected(write_export, content):
    files = {"dms.json": content, "general/2025-03-04.json": build_day("a"), "D1/2025-03-04.json": build_day("b")}
    with pytest.raises(InputError, match=r"dms\.json"):
        read_conversation(write_export(files))


def test_grid_export_names_deactivated_user_and_channel(write_export):
    files = {
        "org_users.json": json.dumps([{"id": "U1", "name": "ali9", "profile": {"real_name": "Ana Li"}}]),
        "channels.json": json.dumps([{"id": "C1", "name": "ops"}, {"id": "C2", "name": "lunch"}]),
        "ops/2025-03-04.json": build_day("See <#C2|>"),
        "lunch/2025-03-04.json": build_day("Soup?"),
    }
    assert str(read_conversation(write_export(files), options=ReadOptions(chat="#ops"))) == "Ana Li: See #lunch"
