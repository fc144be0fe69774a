import json

from modeling_tgdga.readers.formats.duc import find_duc_topics, parse_sgml


def test_parse_sgml_returns_one_text_per_document():
    text = "<DOC><HL>Title</HL><LP>``Lead''</LP><TEXT>A &amp; B</TEXT></DOC><DOC id='2'><TEXT>C</TEXT></DOC>"
    assert parse_sgml(text, "") == ['"Lead"\n\nA & B', "C"]


def test_find_duc_topics_ignores_other_layouts(tmp_path):
    for name in ("d30001t", "notes"):
        (tmp_path / name).mkdir()
    assert find_duc_topics(tmp_path) == []


def test_duc_release_gives_row_per_topic_without_references(run_cli, memsum_directory, tmp_path):
    for name, text in {"docs/d30001t/A": "Rain.", "docs/d30002t/B": "Snow.", "models/D30001.M.100": "Key."}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"<DOC><TEXT>{text}</TEXT></DOC>")
    output = run_cli("summarize", "--cluster", tmp_path, "--model", memsum_directory)[1]
    rows = map(json.loads, output.splitlines())
    assert [(row["id"], row["summary_text"]) for row in rows] == [("d30001t", "Rain."), ("d30002t", "Snow.")]
