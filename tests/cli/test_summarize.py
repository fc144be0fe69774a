import gzip
import io
import json
import sys
from pathlib import Path

import docx
import pytest

from modeling_tgdga.summarization import loading
from modeling_tgdga.summarization.loading import load_pipeline
from modeling_tgdga.utils.files import get_metadata_path
from support import tiny_models
from support.fake_hub import serve_fake_hub
from support.scripted_minutes import CHAT as MINUTES_CHAT
from support.scripted_minutes import build_minutes_pipeline
from support.scripted_pipeline import build_sequence_pipeline

CHAT = tiny_models.DIALOGUES[0] + "\nZoë: Great."
CLUSTER = tiny_models.CLUSTERS[2]


@pytest.fixture(scope="module")
def tgdga_pipeline(tgdga_directory):
    return load_pipeline(tgdga_directory)


@pytest.fixture(scope="module")
def memsum_pipeline(memsum_directory):
    return load_pipeline(memsum_directory)


@pytest.fixture
def run_summarize(run_cli, tgdga_directory):
    return lambda *arguments: run_cli("summarize", *arguments, "--model", tgdga_directory)


@pytest.fixture
def rows_path(tmp_path):
    rows = [{"id": text[:3], "dialogue": text} for text in tiny_models.DIALOGUES]
    return tiny_models.write_rows(tmp_path / "rows.jsonl", rows)


@pytest.fixture
def cluster_directory(tmp_path):
    directory = tmp_path / "news"
    (directory / "more").mkdir(parents=True)
    encodings = {"a.txt": "utf-8-sig", "b.md": "utf-16", "more/c": "utf-8"}
    for (name, encoding), text in zip(encodings.items(), CLUSTER["documents"], strict=True):
        (directory / name).write_text(text + "\n", encoding=encoding, newline="\r\n")
    (directory / ".DS_Store").write_bytes(b"\0\0\1")
    (directory / "blank.txt").touch()
    return directory


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_conversation_file_prints_summary(run_summarize, tgdga_pipeline, chat_path, encoding):
    chat_path.write_text(CHAT, encoding=encoding, newline="\r\n")
    assert run_summarize(chat_path)[:2] == (0, tgdga_pipeline(CHAT)[0]["summary_text"] + "\n")


def test_conversation_from_stdin_prints_json(run_summarize, tgdga_pipeline, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(CHAT.encode()))))
    assert json.loads(run_summarize("-", "--json")[1]) == tgdga_pipeline(CHAT)[0]


def test_json_list_of_turns_is_one_conversation(run_summarize, tmp_path):
    (tmp_path / "chat.json").write_text('[{"speaker": "Ana", "text": "ok"}]')
    assert run_summarize(tmp_path / "chat.json")[:2] == (0, "Ana: ok\n")


def test_stdout_is_utf8_in_ascii_locale(run_summarize, chat_path, monkeypatch):
    chat_path.write_text("李明: ok", encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
    run_summarize(chat_path)
    assert sys.stdout.buffer.getvalue().decode().strip() == "李明: ok"


def test_unsupported_terms_are_logged(run_summarize, tgdga_directory, chat_path, monkeypatch, caplog):
    summary = "Ana bought 12 tickets from Omar."
    monkeypatch.setattr(loading, "load_pipeline", lambda *_: build_sequence_pipeline(tgdga_directory, summary))
    assert run_summarize(chat_path)[:2] == (0, summary + "\n")
    assert "does not contain 12, Omar" in caplog.text


def test_long_conversation_prints_sections_unless_max_words_is_set(
    run_summarize, tgdga_directory, tmp_path, monkeypatch
):
    summary = "Ana and Ben talk about the train."
    monkeypatch.setattr(loading, "load_pipeline", lambda *_: build_sequence_pipeline(tgdga_directory, summary))
    texts = ["It is all about the train and the ticket."] * 30 + ["It is all about the pizza and the oven."] * 30
    turns = [{"speaker": ("Ana", "Ben")[i % 2], "text": text, "time": f"9:{i:02}"} for i, text in enumerate(texts)]
    (tmp_path / "chat.json").write_text(json.dumps(turns))
    overview, first_section, second_section = run_summarize(tmp_path / "chat.json")[1].split("\n\n")
    assert first_section.startswith("Turns 1-30 (9:00 to 9:29): ")
    assert second_section.startswith("Turns 31-60 (9:30 to 9:59): ")
    assert run_summarize(tmp_path / "chat.json", "--max-words", 100)[1] == overview + "\n"


@pytest.mark.parametrize(
    ("options", "hub_id", "flag"),
    [([], "google/flan-t5-large", "--backbone"), (["--model", "org/name"], "org/name", "--model")],
)
def test_unavailable_model_error_names_flag(
    run_cli_expecting_error, chat_path, tmp_path, monkeypatch, options, hub_id, flag
):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "assets"))
    with serve_fake_hub(tmp_path / "cache"):
        error_line = run_cli_expecting_error("summarize", chat_path, *options)
    assert hub_id in error_line
    assert error_line.endswith(f"(see {flag})")


def test_cluster_layouts_give_identical_summary(
    run_cli, memsum_directory, memsum_pipeline, cluster_directory, tmp_path
):
    (tmp_path / "joined.txt").write_text("\n|||||\n".join(CLUSTER["documents"]))
    (tmp_path / "list.json").write_text(json.dumps(CLUSTER["documents"]))
    (tmp_path / "facts.tsv").write_text("Object\tRelation\tSubject\tNote\n\ntoner\tneeds\tFinn\t\n", newline="\r\n")
    options = ["--query", CLUSTER["query"], "--knowledge", tmp_path / "facts.tsv", "--model", memsum_directory]
    expected_stdout = memsum_pipeline(CLUSTER)[0]["summary_text"] + "\n"
    file_paths = [cluster_directory / name for name in ("more/c", "b.md", "a.txt")]
    for paths in ([cluster_directory], file_paths, [tmp_path / "joined.txt"], [tmp_path / "list.json"]):
        assert run_cli("summarize", "--cluster", *paths, *options)[:2] == (0, expected_stdout)


@pytest.mark.parametrize("name", ["summary.txt", "summary.json"])
def test_cluster_directory_excludes_generated_outputs(run_cli, memsum_directory, cluster_directory, name):
    expected_documents = run_cli("inspect", "--cluster", cluster_directory)[1]
    outputs = ["-o", cluster_directory / name, "--html", cluster_directory / "report.html"]
    for _ in range(2):
        assert run_cli("summarize", "--cluster", cluster_directory, *outputs, "--model", memsum_directory)[0] == 0
        assert run_cli("inspect", "--cluster", cluster_directory)[1] == expected_documents


def test_duc_topics_give_one_row_per_directory(run_cli, run_cli_expecting_error, memsum_directory, tmp_path):
    for name, text in (("d301", "It rained."), ("d302", "It snowed.")):
        (tmp_path / "docs" / name).mkdir(parents=True)
        (tmp_path / "docs" / name / "article").write_text(text)
    (tmp_path / "models").mkdir()
    (tmp_path / "models/D301.M.100").write_text("A reference summary.")
    output_path = tmp_path / "output.jsonl"
    arguments = ["summarize", "--cluster", tmp_path, "-o", output_path, "--model", memsum_directory]
    assert run_cli(*arguments)[0] == 0
    assert list(map(json.loads, output_path.read_text().splitlines())) == [
        {"id": "d301", "summary_text": "It rained."},
        {"id": "d302", "summary_text": "It snowed."},
    ]
    (tmp_path / "docs/d301/article").write_text("It hailed.")
    assert run_cli_expecting_error(*arguments).endswith("(see --overwrite)")


@pytest.mark.usefixtures("forbid_model_loading")
def test_cluster_argument_errors(run_cli_expecting_error, cluster_directory, rows_path):
    def get_error(*arguments):
        return run_cli_expecting_error("summarize", *arguments)

    document_path = cluster_directory / "a.txt"
    triples_path = rows_path.with_name("facts.tsv")
    triples_path.write_text("Finn\tneeds\ttoner\n")
    assert "--cluster" in get_error(cluster_directory)
    assert "add --cluster" in get_error(document_path, cluster_directory / "b.md")
    assert "add --cluster" in get_error(document_path, "--knowledge", triples_path)
    assert "only input" in get_error("--cluster", document_path, rows_path)
    assert "empty" in get_error("--cluster", cluster_directory / "blank.txt")
    assert "line 1" in get_error("--cluster", cluster_directory, "--knowledge", document_path)
    (cluster_directory / "photo.png").write_bytes(b"PNG\r\n\0\0\0\0")
    assert "photo.png is a binary file" in get_error("--cluster", cluster_directory)


def test_rows_keep_ids_order_and_truncation_flag(run_summarize, tgdga_pipeline, rows_path, tmp_path):
    results = tgdga_pipeline(tiny_models.DIALOGUES)
    assert any(result["truncated"] for result in results)
    for _ in range(2):
        status, stdout, stderr = run_summarize(rows_path, "-o", tmp_path / "output.jsonl.gz")
        assert (status, stdout) == (0, "")
        assert "4/4" in stderr
    rows = list(map(json.loads, gzip.decompress((tmp_path / "output.jsonl.gz").read_bytes()).splitlines()))
    assert [(row["id"], row["summary_text"], "truncated" in row) for row in rows] == [
        (text[:3], result["summary_text"], result["truncated"])
        for text, result in zip(tiny_models.DIALOGUES, results, strict=True)
    ]


def test_rows_with_json_option_have_all_result_fields(run_summarize, tgdga_pipeline, rows_path):
    rows = list(map(json.loads, run_summarize(rows_path, "--json")[1].splitlines()))
    assert [row.pop("id") for row in rows] == [text[:3] for text in tiny_models.DIALOGUES]
    assert rows == tgdga_pipeline(tiny_models.DIALOGUES)


def test_invalid_rows_give_error_rows_and_status_1(run_summarize, rows_path):
    rows = [{"words": "x"}, {"id": "a", "dialogue": ""}, tiny_models.CLUSTERS[0], {"dialogue": "Ana: ok"}]
    status, stdout, stderr = run_summarize(tiny_models.write_rows(rows_path, rows))
    missing_column_row, empty_row, cluster_row, valid_row = map(json.loads, stdout.splitlines())
    assert status == 1
    assert "3 of 4 rows" in stderr.splitlines()[-1]
    assert stderr.endswith("(see --input-column)\n")
    assert (missing_column_row["id"], empty_row["id"], cluster_row["id"]) == (1, "a", 3)
    assert "'dialogue'" in missing_column_row["error"]
    assert "empty" in empty_row["error"]
    assert cluster_row["error"].startswith("Line 3: ")
    assert valid_row == {"id": 4, "summary_text": "Ana: ok"}


def test_query_option_requires_minutes_model(run_summarize, chat_path, rows_path):
    for path in (chat_path, rows_path):
        status, _, stderr = run_summarize(path, "--query", "Why?")
        assert status == 1
        assert "trained on minutes" in stderr


def test_rows_use_default_checkpoint_for_input_type(
    run_cli, tgdga_directory, memsum_directory, tgdga_pipeline, memsum_pipeline, rows_path, monkeypatch
):
    monkeypatch.setattr(loading, "DEFAULT_CONVERSATION_CHECKPOINT", tgdga_directory)
    monkeypatch.setattr(loading, "DEFAULT_CLUSTER_CHECKPOINT", memsum_directory)
    tiny_models.write_rows(rows_path, [CLUSTER, {"dialogue": CHAT}])
    status, stdout, _ = run_cli("summarize", rows_path, "--max-words", 2)
    expected_results = memsum_pipeline(CLUSTER, max_words=2) + tgdga_pipeline(CHAT, max_words=2)
    assert status == 0
    assert [json.loads(line)["summary_text"] for line in stdout.splitlines()] == [
        result["summary_text"] for result in expected_results
    ]


def test_overwrite_replaces_output_of_changed_rows(run_summarize, rows_path, tmp_path):
    arguments = [rows_path, "-o", tmp_path / "output.csv"]
    assert run_summarize(*arguments)[0] == 0
    tiny_models.write_rows(rows_path, [{"dialogue": "Ana: ok"}])
    assert run_summarize(*arguments)[2].endswith("(see --overwrite)\n")
    assert run_summarize(*arguments, "--overwrite")[0] == 0
    assert (tmp_path / "output.csv").read_text() == "id,summary_text,truncated,error\n1,Ana: ok,,\n"


def test_text_summary_of_other_input_requires_overwrite(run_summarize, chat_path, tmp_path):
    output_path = tmp_path / "summary.txt"
    assert run_summarize(chat_path, "-o", output_path)[:2] == (0, "")
    chat_path.write_text("Ana: ok")
    assert run_summarize(chat_path, "-o", output_path)[2].endswith("(see --overwrite)\n")
    assert run_summarize(chat_path, "-o", output_path, "--overwrite")[0] == 0
    assert output_path.read_text() == "Ana: ok\n"
    output_path.write_text("Edited.")
    assert run_summarize(chat_path, "-o", output_path, "--overwrite")[0] == 1
    assert output_path.read_text() == "Edited."


@pytest.mark.parametrize("has_metadata", [True, False])
def test_json_suffix_writes_json_and_replaces_result(run_summarize, chat_path, tmp_path, has_metadata):
    output_path = tmp_path / "result.json"
    assert run_summarize(chat_path, "-o", output_path)[0] == 0
    if not has_metadata:
        get_metadata_path(output_path).unlink()
    chat_path.write_text("Ana: ok")
    assert run_summarize(chat_path, "-o", output_path)[0] == 0
    assert json.loads(output_path.read_text())["summary_text"] == "Ana: ok"


@pytest.mark.parametrize(
    ("input_name", "option", "name"),
    [("chat.txt", "-o", "result.json"), ("chat.txt", "--html", "report.html"), ("rows.jsonl", "-o", "output.jsonl")],
)
@pytest.mark.usefixtures("chat_path", "rows_path")
def test_failed_write_keeps_previous_output(run_summarize, tmp_path, monkeypatch, input_name, option, name):
    path = tmp_path / name
    replace_path = Path.replace

    def replace_unless_output(temporary_path, target):
        if target == path.resolve():
            raise OSError("No space left on device")
        return replace_path(temporary_path, target)

    input_path = tmp_path / input_name
    arguments = [input_path, "--json", "--overwrite", option, path]
    assert run_summarize(*arguments)[0] == 0
    content = path.read_bytes()
    input_path.write_text("Ana: ok" if input_name == "chat.txt" else '{"dialogue": "Ana: ok"}')
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_unless_output)
        assert "No space" in run_summarize(*arguments)[2]
    assert path.read_bytes() == content
    assert run_summarize(*arguments)[0] == 0
    assert "Ana: ok" in path.read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("chat.txt -o missing/summary.txt", "does not exist"),
        ("chat.txt --html missing/report.html", "does not exist"),
        ("rows.jsonl -o missing/output.jsonl", "does not exist"),
        ("chat.txt -o .", "is not a file"),
        ("chat.txt -o chat.txt --overwrite", "would be overwritten"),
        ("chat.txt --html chat.txt", "would be overwritten"),
        ("chat.txt --json -o handwritten.json --overwrite", "would be overwritten"),
        ("rows.jsonl -o rows.jsonl --overwrite", "would be overwritten"),
        ("chat.txt -o both --html both", "both be written"),
        ("rows.jsonl --html report.html", "is a data set"),
        ("chat.txt -o summary.xlsx", "as .xlsx"),
        ("rows.jsonl -o output.docx", "as .docx"),
        ("chat.txt --json -o summary.md", "as .md"),
        ("chat.txt --html report.pdf", "as .pdf"),
        ("rows.jsonl -o output.json", "as .json"),
        ("rows.jsonl -o output.parquet", "as .parquet"),
        ("rows.jsonl --json -o output.csv", "nested fields"),
        ("- --input-column text", "save them to a file"),
    ],
)
@pytest.mark.usefixtures("chat_path", "rows_path", "forbid_model_loading")
def test_invalid_output_fails_before_model_loads(run_cli_expecting_error, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "handwritten.json").write_text('{"summary_text": "Mine."}\n')
    contents = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in run_cli_expecting_error("summarize", *arguments.split())
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == contents


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("chat.txt", b"", "empty"),
        ("chat.txt", b"PK\x03\x04\x14\x00\x00\x00", "binary"),
        ("chat.json", b'{"dialogue": "Ana: hi"}', "`messages`"),
        ("chat.json", b'{"messages":' + b"[" * 100_000 + b"]" * 100_000 + b"}", "nested too deeply"),
        ("chat.json", b'[{"text":' + b"[" * 100_000 + b"]" * 100_000 + b"}]", "nested too deeply"),
    ],
    ids=["empty", "binary", "no-messages", "nested-object", "nested-list"],
)
@pytest.mark.usefixtures("forbid_model_loading")
def test_invalid_conversation_gives_same_error_as_inspect(run_cli_expecting_error, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    error_line = run_cli_expecting_error("summarize", tmp_path / name)
    assert message in error_line
    assert error_line == run_cli_expecting_error("inspect", tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("rows.jsonl", b"\n", "no rows"), ("rows.jsonl.gz", gzip.compress(b"{}\n" * 50)[:-9], "gzip file")],
    ids=["no-rows", "truncated-gzip"],
)
@pytest.mark.usefixtures("forbid_model_loading")
def test_unreadable_dataset_fails_before_model_loads(run_cli_expecting_error, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    assert message in run_cli_expecting_error("summarize", tmp_path / name)


@pytest.fixture
def use_minutes_model(tgdga_directory, chat_path, monkeypatch):
    chat_path.write_text(MINUTES_CHAT)
    summarizer = build_minutes_pipeline(tgdga_directory)
    monkeypatch.setattr(loading, "load_pipeline", lambda *_: summarizer)
    return summarizer


@pytest.mark.usefixtures("use_minutes_model")
def test_minutes_are_printed_with_warning_for_action_item(run_summarize, chat_path, caplog):
    stdout = run_summarize(chat_path)[1]
    assert stdout.startswith("Printer\n\nThe printer jams.")
    assert stdout.endswith("- Ana: Order the printer (due: by Friday)\n- Unassigned: Get 12 toners\n")
    assert "does not contain 12" in caplog.text
    assert run_summarize(chat_path, "--max-words", 3)[1] == "The printer jams.\n"


@pytest.mark.usefixtures("use_minutes_model")
def test_query_prints_answer_and_does_not_replace_minutes(run_summarize, chat_path, tmp_path):
    expected_stdout = "Who orders?\n\nAna will order it.\n\nSources\n- Turn 3, Ana: I will order it by Friday.\n"
    assert run_summarize(chat_path, "--query", "Who orders?")[:2] == (0, expected_stdout)
    assert run_summarize(chat_path, "-o", tmp_path / "minutes.md")[0] == 0
    assert run_summarize(chat_path, "-o", tmp_path / "minutes.md", "--query", "Why?")[2].endswith("--overwrite)\n")


@pytest.mark.parametrize("suffix", [".md", ".docx", ".csv"])
@pytest.mark.usefixtures("use_minutes_model")
def test_document_output_is_replaced_unless_edited(run_summarize, chat_path, tmp_path, suffix):
    path = tmp_path / f"minutes{suffix}"
    for _ in range(2):
        assert run_summarize(chat_path, "-o", path, "--max-words", 3)[:2] == (0, "")
    text = docx.Document(path).tables[0].cell(1, 1).text if suffix == ".docx" else path.read_text()
    assert "Order the printer" in text
    path.write_bytes(path.read_bytes() + b"Edited.")
    assert "would be overwritten" in run_summarize(chat_path, "-o", path, "--overwrite")[2]


def test_rows_keep_minutes_and_answers_and_resume(run_summarize, use_minutes_model, rows_path, tmp_path):
    fields = [{"title": "Who orders?"}, {"query": "Who orders?"}, {"query": 7}, {"query": "Why?"}]
    tiny_models.write_rows(rows_path, [{"dialogue": MINUTES_CHAT, **row} for row in fields])
    output_path = tmp_path / "output.jsonl"
    for _ in range(2):
        assert "1 of 4 rows" in run_summarize(rows_path, "-o", output_path)[2]
    assert len(use_minutes_model.calls) == 3
    minutes, answer, error, missing_answer = map(json.loads, output_path.read_text().splitlines())
    assert (minutes["topic"], minutes["decisions"]) == ("Printer", [{"text": "Buy a new printer."}])
    assert minutes["action_items"][0] == {"owner": "Ana", "task": "Order the printer", "due": "by Friday"}
    assert answer == {"id": 2, "summary_text": "Ana will order it.", "answered": True}
    assert "must be a string" in error["error"]
    assert missing_answer["answered"] is False
    rows = list(map(json.loads, run_summarize(rows_path, "--query", "Who?", "--json")[1].splitlines()))
    assert [row.get("answered") for row in rows] == [True, True, None, False]
    assert rows[0]["sentences"][0]["sources"][0]["turn"] == 3


def test_other_model_ignores_query_of_conversation_row(run_summarize, rows_path):
    tiny_models.write_rows(rows_path, [{"dialogue": "Ana: ok", "query": query} for query in ("Why?", 7)])
    expected_stdout = '{"id": 1, "summary_text": "Ana: ok"}\n{"id": 2, "summary_text": "Ana: ok"}\n'
    assert run_summarize(rows_path)[:2] == (0, expected_stdout)
    assert run_summarize(rows_path, "--query-column", "missing")[:2] == (0, expected_stdout)


def test_summarize_selects_turns_of_files_and_rows(run_cli, tgdga_directory, tmp_path):
    lines = ["[2025-03-03 09:00] S_0: Hello", "[2025-03-04 09:00] S_0: Lunch?", "[2025-03-05 09:00] S_1: Yes."]
    (tmp_path / "a.txt").write_text("\n".join(lines[:2]))
    (tmp_path / "b.txt").write_text(lines[2])
    rows_path = tiny_models.write_rows(tmp_path / "rows.jsonl", [{"dialogue": "\n".join(lines)}])
    options = ["--since", "2025-03-04", "--speaker", "S_0=Ida", "--speaker", "S_1=Ole", "--model", tgdga_directory]
    for inputs in ([tmp_path / "b.txt", tmp_path / "a.txt"], [rows_path]):
        result = json.loads(run_cli("summarize", *inputs, "--json", *options)[1])
        assert result["summary_text"].split() == ["Ida:", "Lunch?", "Ole:", "Yes."]  # too short to be rewritten


@pytest.mark.usefixtures("forbid_model_loading")
def test_summarize_rejects_conversation_option_for_cluster(run_cli_expecting_error, cluster_directory):
    assert "--since applies only" in run_cli_expecting_error(
        "summarize", "--cluster", cluster_directory, "--since=9:00"
    )
