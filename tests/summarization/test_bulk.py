"""Bulk runs with a fake pipeline, which records the rows that it receives."""

import csv
import gzip
import hashlib
import json

import pytest

from modeling_tgdga.data.columns import Row
from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.errors import InputError, ModelNotFoundError, OutputExistsError
from modeling_tgdga.summarization import bulk, loading
from modeling_tgdga.summarization.bulk import BulkJob
from modeling_tgdga.summarization.bulk_settings import BulkOptions
from modeling_tgdga.utils.files import get_metadata_path, lock_output

TEXTS = [f"Call {number}." for number in range(6)]
ROWS = [{"id": f"r{number}", "dialogue": f"Ana: {text}"} for number, text in enumerate(TEXTS)]
DUPLICATE_ID_ROWS = [{**row, "id": "same"} for row in ROWS]


def build_expected_rows(rows):
    return [{"id": row["id"], "summary_text": row["dialogue"].removeprefix("Ana: ")} for row in rows]


def format_json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


class BulkHarness:
    """Runs jobs in chunks of two rows. The summary of a conversation is the text of its first turn."""

    answers_queries = False

    def __init__(self, directory):
        self.input_path = directory / "input.jsonl"
        self.output_path = directory / "output.jsonl"
        self.model_directory = directory / "model"
        self.model_directory.mkdir()
        (self.model_directory / "model.safetensors").write_bytes(b"weights")
        self.summarized_texts = []
        self.max_row_count = None
        self.write_input(ROWS)

    def __call__(self, sources, **options):
        if len(self.summarized_texts) == self.max_row_count:
            raise KeyboardInterrupt
        texts = [source[0].text for source in sources]
        self.summarized_texts += texts
        return [{"summary_text": text, "sentences": [], "truncated": text.endswith("…")} for text in texts]

    def write_input(self, rows):
        self.input_path.write_text(format_json_lines(rows))

    def run_job(self, max_row_count=None, **options):
        self.summarized_texts = []
        self.max_row_count = max_row_count
        options = BulkOptions(model=str(self.model_directory), **options)
        return BulkJob(DataSet(self.input_path), self.output_path, options).summarize_rows()

    def run_interrupted_job(self, max_row_count, **options):
        with pytest.raises(KeyboardInterrupt):
            self.run_job(max_row_count, **options)

    def assert_rejected(self, message, **options):
        content = self.output_path.read_bytes()
        with pytest.raises(OutputExistsError, match=message):
            self.run_job(**options)
        assert self.output_path.read_bytes() == content
        assert self.summarized_texts == []

    def read_output(self):
        return [json.loads(line) for line in self.output_path.read_text().splitlines()]

    def select_output_lines(self, indices):
        lines = self.output_path.read_text().splitlines(keepends=True)
        self.output_path.write_text("".join(lines[index] for index in indices))

    def replace_output_text(self, old_text, new_text):
        self.output_path.write_text(self.output_path.read_text().replace(old_text, new_text))

    def write_legacy_output(self, rows, completed_rows):
        """Write the output and the metadata of tgdga 0.1.0."""
        self.write_input(rows)
        self.output_path.write_text(format_json_lines(build_expected_rows(completed_rows)))
        weights = [("model.safetensors", (self.model_directory / "model.safetensors").stat().st_mtime_ns)]
        settings = ["0.1.0", "model", weights, {}, str(self.model_directory), False, False, None, None, None, None]
        metadata = {
            "input": str(self.input_path),
            "rows": hashlib.sha256("".join(ascii((row["id"], row)) for row in rows).encode()).hexdigest(),
            "settings": hashlib.sha256(ascii(settings).encode()).hexdigest(),
            "total": len(rows),
        }
        get_metadata_path(self.output_path).write_text(json.dumps(metadata))


@pytest.fixture
def harness(tmp_path, monkeypatch):
    def iterate_pairs(items, get_size, process_count):
        iterator = iter(items)
        for first_item in iterator:
            yield [item for item in (first_item, next(iterator, None)) if item]

    harness = BulkHarness(tmp_path)
    monkeypatch.setattr(loading, "load_pipeline", lambda *arguments: harness)
    monkeypatch.setattr(bulk, "iterate_chunks", iterate_pairs)
    return harness


def test_job_parses_each_row_once(harness, monkeypatch):
    parsed_ids = []
    parse_input = Row.parse_input
    monkeypatch.setattr(Row, "parse_input", lambda row, defaults: parsed_ids.append(row.id) or parse_input(row))
    harness.run_job()
    assert parsed_ids == [row["id"] for row in ROWS]
    assert harness.read_output() == build_expected_rows(ROWS)


def test_job_marks_truncated_summary(harness):
    harness.write_input([{"dialogue": "Ana: Call the…"}])
    harness.run_job()
    assert harness.read_output() == [{"id": 1, "summary_text": "Call the…", "truncated": True}]


@pytest.mark.parametrize(
    "invalid_line",
    [
        b"{oops",
        b"[1]",
        b'{"dialogue": ""}',
        b'{"dialogue": 7}',
        b'{"dialogue": "Ana: Caf\xe9?"}',
        b'{"dialogue": ' + b"[" * 5000 + b"]" * 5000 + b"}",
        b'{"messages": [{"type": "message", "ts": [], "user": {}, "text": 7}]}',
    ],
    ids=["syntax", "array", "empty", "number", "encoding", "nesting", "slack"],
)
def test_job_writes_one_error_row_for_invalid_row(harness, invalid_line):
    first_line, last_line = format_json_lines(ROWS[:2]).encode().splitlines()
    harness.input_path.write_bytes(b"\n".join([first_line, invalid_line, last_line]))
    for expected_texts in (TEXTS[:2], []):
        statistics = harness.run_job()
        first_row, error_row, last_row = harness.read_output()
        assert [first_row, last_row] == build_expected_rows(ROWS[:2])
        assert error_row == {"id": 2, "error": str(statistics.first_error)}
        assert error_row["error"].startswith("Line 2: ")
        assert (statistics.row_count, statistics.error_count) == (3, 1)
        assert harness.summarized_texts == expected_texts


def test_job_creates_no_file_if_model_fails_to_load(harness, tmp_path, monkeypatch):
    def raise_model_not_found(*arguments):
        raise ModelNotFoundError("offline")

    monkeypatch.setattr(loading, "load_pipeline", raise_model_not_found)
    with pytest.raises(ModelNotFoundError):
        harness.run_job()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["input.jsonl", "model"]


def test_job_rejects_locked_output(harness):
    with lock_output(harness.output_path), pytest.raises(InputError, match="Another process"):
        harness.run_job()


@pytest.mark.parametrize("rows", [ROWS[::-1], ROWS[:3], ROWS * 2], ids=["reordered", "shorter", "longer"])
def test_job_detects_input_modified_during_run(harness, rows):
    job = BulkJob(DataSet(harness.input_path), None, BulkOptions())
    harness.write_input(rows)
    with pytest.raises(InputError, match="changed during the run"):
        job.summarize_rows()


@pytest.mark.parametrize("name", ["output.jsonl", "output.jsonl.gz", "output.csv"])
def test_resume_completes_output_truncated_mid_line(harness, name):
    harness.output_path = harness.output_path.with_name(name)
    harness.write_input(ROWS[:3])
    decompress = gzip.decompress if name.endswith(".gz") else bytes
    harness.run_job()
    content = harness.output_path.read_bytes()
    for byte_count in [*range(0, len(content), 4), len(content) - 1, len(content)]:
        harness.output_path.write_bytes(content[:byte_count])
        harness.run_job()
        assert decompress(harness.output_path.read_bytes()) == decompress(content)
    assert harness.summarized_texts == []


@pytest.mark.parametrize("rows", [ROWS, DUPLICATE_ID_ROWS], ids=["unique-ids", "duplicate-ids"])
@pytest.mark.parametrize(
    "line_indices", [[0, 2, 3, 4, 5], [5, 4, 3, 2, 1, 0], [4, 1], [0, 1, 1, 2, 3, 4]], ids=lambda value: str(value)
)
def test_resume_restores_deleted_reordered_and_repeated_lines(harness, rows, line_indices):
    harness.write_input(rows)
    harness.run_job()
    harness.select_output_lines(line_indices)
    harness.run_job()
    assert harness.read_output() == build_expected_rows(rows)
    assert harness.summarized_texts == [text for index, text in enumerate(TEXTS) if index not in line_indices]


def test_resume_keeps_one_line_for_each_identical_row(harness):
    harness.write_input([ROWS[0]] * 3)
    harness.run_job()
    harness.select_output_lines([0, 2])
    harness.run_job()
    assert harness.read_output() == build_expected_rows([ROWS[0]] * 3)
    assert harness.summarized_texts == TEXTS[:1]


@pytest.mark.parametrize("rows", [ROWS, DUPLICATE_ID_ROWS], ids=["unique-ids", "duplicate-ids"])
def test_resume_follows_reordered_input_across_interruptions(harness, rows):
    harness.write_input(rows)
    harness.run_interrupted_job(2)
    reordered_rows = [rows[index] for index in (5, 1, 4, 0, 2)]
    harness.write_input(reordered_rows)
    harness.run_interrupted_job(2)
    assert harness.summarized_texts == [TEXTS[5], TEXTS[4]]
    harness.run_job()
    assert harness.summarized_texts == [TEXTS[2]]
    assert harness.read_output() == build_expected_rows(reordered_rows)


def test_resume_keeps_edited_row_unless_overwriting(harness, caplog):
    harness.run_job()
    harness.replace_output_text(TEXTS[3], "Corrected.")
    harness.select_output_lines([3, 4])
    harness.run_job()
    assert [row["summary_text"] for row in harness.read_output()] == [*TEXTS[:3], "Corrected.", *TEXTS[4:]]
    assert "Keeping 1 rows" in caplog.text
    harness.assert_rejected("1 edited rows", max_words=9)
    harness.run_job(overwrite=True)
    assert harness.read_output() == build_expected_rows(ROWS)
    assert harness.summarized_texts == [TEXTS[3]]


@pytest.mark.parametrize(
    ("rows", "expected_texts"),
    [
        (ROWS[::-1], []),
        (ROWS[1:], []),
        ([*ROWS, {"id": "r6", "dialogue": "Ana: New."}], ["New."]),
        ([{"id": "r0", "dialogue": "Ana: New."}, *ROWS[1:]], ["New."]),
    ],
    ids=["reordered", "deleted", "appended", "modified"],
)
def test_finished_output_of_changed_input_requires_overwrite(harness, rows, expected_texts):
    harness.run_job()
    harness.write_input(rows)
    harness.assert_rejected("finished output of other input rows")
    harness.run_job(overwrite=True)
    assert harness.read_output() == build_expected_rows(rows)
    assert harness.summarized_texts == expected_texts
    harness.run_job()
    assert harness.summarized_texts == []


@pytest.mark.parametrize("change", ["input", "options", "weights"])
def test_unfinished_output_of_other_run_requires_overwrite(harness, change):
    harness.run_interrupted_job(2)
    rows = ROWS[1:] if change == "input" else ROWS
    options = {"max_words": 9} if change == "options" else {}
    harness.write_input(rows)
    if change == "weights":
        (harness.model_directory / "model.safetensors").write_bytes(b"other weights")
    harness.assert_rejected("unfinished run", **options)
    harness.run_job(overwrite=True, **options)
    assert harness.read_output() == build_expected_rows(rows)
    assert harness.summarized_texts == (TEXTS[2:] if change == "input" else TEXTS)


def test_finished_output_survives_until_replacement_is_complete(harness, tmp_path):
    harness.run_job()
    harness.run_interrupted_job(4, include_details=True)
    assert harness.read_output() == build_expected_rows(ROWS)
    harness.run_job(include_details=True)
    assert harness.summarized_texts == TEXTS[4:]
    assert harness.read_output() == [{**row, "sentences": [], "truncated": False} for row in build_expected_rows(ROWS)]
    assert [path.name for path in tmp_path.glob(".*")] == [".output.jsonl.tgdga"]


@pytest.mark.parametrize("has_stale_metadata", [False, True])
@pytest.mark.parametrize(
    "content",
    [format_json_lines({"id": row["id"], "summary_text": "Mine."} for row in ROWS), format_json_lines(ROWS), "notes"],
    ids=["summaries", "input", "text"],
)
def test_overwrite_never_replaces_foreign_file(harness, content, has_stale_metadata):
    if has_stale_metadata:
        harness.run_job()
    harness.output_path.write_text(content)
    harness.assert_rejected("exists and would be overwritten", overwrite=True)


@pytest.mark.parametrize(
    ("rows", "completed_indices", "expected_texts"),
    [(ROWS, [0, 1], TEXTS[2:]), (ROWS, [0, 2, 3, 4, 5, 5], [TEXTS[1], TEXTS[5]]), (DUPLICATE_ID_ROWS, [1], TEXTS)],
    ids=["prefix", "deleted-and-repeated", "ambiguous-ids"],
)
def test_resume_reads_legacy_metadata(harness, rows, completed_indices, expected_texts):
    harness.write_legacy_output(rows, [rows[index] for index in completed_indices])
    harness.run_job()
    assert harness.read_output() == build_expected_rows(rows)
    assert harness.summarized_texts == expected_texts
    harness.run_job(max_words=9)  # the retained rows now have records, so they do not count as edited
    assert harness.summarized_texts == TEXTS


def test_resume_reads_legacy_metadata_of_input_with_malformed_lines(harness):
    harness.write_legacy_output(ROWS, ROWS[:2])
    harness.input_path.write_text(format_json_lines(ROWS) + "oops\n[1]\n")
    identities = [
        *((row["id"], row) for row in ROWS),
        (7, ValueError("It is not JSON (Expecting value, column 1).")),
        (8, ValueError("It is not a JSON object; write one {...} on each line.")),
    ]
    metadata_path = get_metadata_path(harness.output_path)
    input_digest = hashlib.sha256("".join(map(ascii, identities)).encode()).hexdigest()
    metadata_path.write_text(json.dumps({**json.loads(metadata_path.read_text()), "rows": input_digest, "total": 8}))
    assert harness.run_job().error_count == 2
    assert harness.summarized_texts == TEXTS[2:]


def test_legacy_metadata_protects_output_of_other_run(harness):
    harness.write_legacy_output(ROWS, ROWS[:2])
    harness.assert_rejected("unfinished run", max_words=9)
    harness.write_legacy_output(ROWS, ROWS)
    harness.write_input(ROWS[1:])
    harness.assert_rejected("finished output")


@pytest.mark.parametrize(("name", "delimiter"), [("output.csv", ","), ("output.TSV", "\t")])
def test_delimited_output_escapes_formulas(harness, name, delimiter):
    harness.output_path = harness.output_path.with_name(name)
    ids_and_texts = [("=A1", "=1+1"), (-5, '@Ben, say "hi"'), ("two\nlines", "-2+3"), ("\t+x", "Cut…"), ("e", "")]
    harness.write_input(
        {"id": row_id, "dialogue": [{"speaker": "Ana", "text": text}]} for row_id, text in ids_and_texts
    )
    statistics = harness.run_job()
    with harness.output_path.open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file, delimiter=delimiter)) == [
            ["id", "summary_text", "truncated", "error"],
            ["'=A1", "'=1+1", "", ""],
            ["-5", '\'@Ben, say "hi"', "", ""],
            ["two lines", "'-2+3", "", ""],
            ["'\t+x", "Cut…", "true", ""],
            ["e", "", "", str(statistics.first_error)],
        ]


def test_bulk_job_counts_private_messages_in_one_warning(harness, caplog):
    chat = "10:00:01 From Ana to Everyone: Lunch?\n10:00:09 From Ben to Ana(Direct Message): Not with Cy."
    harness.write_input([{"dialogue": chat}] * 5)
    harness.run_job()
    assert [message.partition(" (")[0] for message in caplog.messages] == ["Left out 5 private messages"]


def test_bulk_job_rejects_dataset_of_oversized_rows_in_constructor(harness, monkeypatch):
    monkeypatch.setattr("modeling_tgdga.readers.files.MAX_SERIALIZED_CHARACTERS", 100)
    oversized_row = {"dialogue": "Ana: " + "a" * 100}
    harness.write_input([oversized_row])
    with pytest.raises(InputError, match="Line 1: The row is longer than the limit of 100"):
        BulkJob(DataSet(harness.input_path), None, BulkOptions())
    harness.write_input([oversized_row, ROWS[0]])
    assert (harness.run_job().error_count, harness.summarized_texts) == (1, TEXTS[:1])
