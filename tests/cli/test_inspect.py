import json


def test_inspect_prints_turns_and_topic_words(run_cli, tmp_path):
    path = tmp_path / "chat.txt"
    path.write_text("[9:05] Ana: Is lunch at the office?\n[9:06] Ben: Yes.\n[9:07] Ben: <Media omitted>")
    assert run_cli("inspect", path) == (
        0,
        "   1  [9:05] Ana: Is lunch at the office?\n   2  [9:06] Ben: Yes.\n\nTopic words: lunch, office\n"
        "Format: label-before\nOmitted: attachment (1)\n",
        "",
    )
    assert json.loads(run_cli("inspect", path, "--json")[1]) == {
        "turns": [
            {"speaker": "Ana", "text": "Is lunch at the office?", "time": "9:05"},
            {"speaker": "Ben", "text": "Yes.", "time": "9:06"},
        ],
        "topics": ["lunch", "office"],
        "format": "label-before",
        "omitted": {"attachment": 1},
    }


def test_inspect_prints_documents_in_input_order(run_cli, tmp_path):
    (tmp_path / "a.txt").write_text("Trains stopped. Roads closed.")
    (tmp_path / "b.txt").write_text("It rained.")
    (tmp_path / "c.txt").write_text("Please enable cookies.")
    expected_text = "Document 1\n  Trains stopped.\n  Roads closed.\nDocument 2\n  It rained.\n"
    expected_text += "Omitted: document 3, which is only boilerplate\n"
    assert run_cli("inspect", "--cluster", tmp_path) == (0, expected_text, "")
    assert json.loads(run_cli("inspect", "--cluster", tmp_path, "--json")[1]) == {
        "documents": [
            {"document": 1, "sentences": ["Trains stopped.", "Roads closed."]},
            {"document": 2, "sentences": ["It rained."]},
        ],
        "boilerplate": [3],
    }


def test_inspect_applies_reader_options(run_cli, tmp_path):
    (tmp_path / "chat.txt").write_text("Ana\nLunch?\nBen\nYes.")
    output = run_cli("inspect", tmp_path / "chat.txt", "--input-format", "label-above", "--speaker", "Ben=Bo")[1]
    assert output.startswith("   1  Ana: Lunch?\n   2  Bo: Yes.\n")


def test_inspect_rejects_hub_dataset_and_reader_option_for_cluster(run_cli_expecting_error, chat_path):
    assert "--chat applies only" in run_cli_expecting_error("inspect", "--cluster", chat_path, "--chat", "a")
    assert "org/name is a Hub data set" in run_cli_expecting_error("inspect", "hf://datasets/org/name")
