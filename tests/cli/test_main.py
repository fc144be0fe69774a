import re
from pathlib import Path

import pytest

from modeling_tgdga.cli.commands import summarize
from modeling_tgdga.errors import InputError, ModelNotFoundError

DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"


@pytest.fixture
def set_command_error(monkeypatch):
    def set_error(error):
        def raise_error(arguments):
            raise error

        monkeypatch.setattr(summarize, "run_command", raise_error)

    monkeypatch.delenv("TGDGA_DEBUG", raising=False)
    return set_error


@pytest.mark.parametrize(
    ("error", "expected_message"),
    [
        (InputError("No such\ncolumn.", "input_column"), "No such column. (see --input-column)"),
        (InputError("Invalid triple.", "triples"), "Invalid triple. (see --knowledge)"),
        (ModelNotFoundError("Offline.", "backbone"), "Offline. (see --backbone)"),
        (InputError("Not an option of summarize.", "summary_column"), "Not an option of summarize."),
        (InputError("A positional argument.", "inputs"), "A positional argument."),
        (PermissionError(13, "Permission denied", "chat.txt"), "chat.txt: Permission denied"),
        (KeyError("x"), "KeyError: 'x' (set TGDGA_DEBUG=1 for the traceback)"),
    ],
)
def test_main_reports_error_in_one_line(run_cli_expecting_error, set_command_error, error, expected_message):
    set_command_error(error)
    assert run_cli_expecting_error("summarize", "chat.txt") == f"tgdga: {expected_message}"


def test_main_raises_in_debug_mode(run_cli, set_command_error, monkeypatch):
    set_command_error(KeyError("x"))
    monkeypatch.setenv("TGDGA_DEBUG", "1")
    with pytest.raises(KeyError):
        run_cli("summarize", "chat.txt")


def test_main_returns_130_on_interrupt(run_cli, set_command_error):
    set_command_error(KeyboardInterrupt())
    assert run_cli("summarize", "chat.txt") == (130, "", "tgdga: interrupted\n")


@pytest.mark.parametrize("arguments", [[], ["summarize"], ["summarize", "chat.txt", "--max-words", "0"]])
def test_main_reports_usage_error_in_one_line(run_cli, capsys, arguments):
    with pytest.raises(SystemExit, match="2"):
        run_cli(*arguments)
    assert len(capsys.readouterr().err.splitlines()) == 1


@pytest.mark.parametrize("command", ["summarize", "serve", "inspect", "evaluate", "train", "distance", "export"])
def test_cli_reference_documents_every_flag(run_cli, capsys, command):
    with pytest.raises(SystemExit, match="0"):
        run_cli(command, "--help")
    flags = set(re.findall(r"^  (--[\w-]+)", capsys.readouterr().out, re.MULTILINE))
    page = (DOCS_DIRECTORY / "reference/cli.md").read_text(encoding="utf-8")
    sections = dict(section.split("\n", 1) for section in page.split("\n## "))
    assert flags
    sections["serve"] = (DOCS_DIRECTORY / "guides/serving.md").read_text(encoding="utf-8")
    text = sections[command] + sections["Data set options"] + sections["Conversation options"]
    assert flags <= set(re.findall(r"`(--[\w-]+)", text))
