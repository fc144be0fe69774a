"""The command in a new interpreter."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from support import tiny_models

pytestmark = pytest.mark.subprocess

MODULE_COMMAND = [sys.executable, "-m", "modeling_tgdga"]
SCRIPT_COMMAND = [Path(sys.executable).with_name("tgdga")]


def run_with_import_trace(command, directory):
    """Return the completed process and the names of the modules that it imported."""
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    process = subprocess.run(command, capture_output=True, text=True, env=environment, cwd=directory, timeout=120)
    module_names = {line.split("|")[-1].strip() for line in process.stderr.splitlines()}
    assert "argparse" in module_names
    return process, module_names


@pytest.mark.parametrize("command", [SCRIPT_COMMAND, MODULE_COMMAND], ids=["script", "module"])
def test_help_imports_no_large_library(command, tmp_path):
    process, module_names = run_with_import_trace([*command, "summarize", "--help"], tmp_path)
    assert process.returncode == 0
    assert "--max-words" in process.stdout
    assert not module_names & {"torch", "transformers", "numpy", "huggingface_hub"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("summarize empty.txt", "empty"),
        ("summarize chat.txt -o missing/summary.txt", "does not exist"),
        ("summarize rows.jsonl -o chat.txt", "would be overwritten"),
        ("inspect missing.txt", "missing.txt"),
        ("evaluate org/missing", "hf://datasets/"),
        ("distance org/missing rows.jsonl", "hf://datasets/"),
        ("train org/missing", "hf://datasets/"),
        ("export tgdga-samsum exported --score org/missing", "hf://datasets/"),
    ],
)
def test_input_error_does_not_import_torch(arguments, message, tmp_path):
    (tmp_path / "empty.txt").touch()
    (tmp_path / "chat.txt").write_text("Ana: ok")
    tiny_models.write_rows(tmp_path / "rows.jsonl", [{"dialogue": "Ana: ok"}])
    process, module_names = run_with_import_trace([*MODULE_COMMAND, *arguments.split()], tmp_path)
    assert process.returncode == 1
    assert any(line.startswith("tgdga: ") and message in line for line in process.stderr.splitlines())
    assert not module_names & {"torch", "transformers"}
