"""The scripts use internal modules, so a rename in the package can break them."""

import runpy
import sys
from pathlib import Path

import pytest
import transformers

REPOSITORY_DIRECTORY = Path(__file__).parents[2]
SCRIPT_PATHS = [
    path
    for directory_name in ("benchmarks", "training")
    for path in sorted((REPOSITORY_DIRECTORY / directory_name).rglob("*.py"))
    if "ArgumentParser" in path.read_text(encoding="utf-8")
]


@pytest.mark.slow
@pytest.mark.parametrize("script_path", SCRIPT_PATHS, ids=lambda path: path.stem)
def test_script_prints_help(script_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(script_path.parent)
    monkeypatch.setattr(sys, "argv", [str(script_path), "--help"])
    for function_name in ("set_verbosity_error", "disable_progress_bar"):  # global state that other tests depend on
        monkeypatch.setattr(transformers.logging, function_name, lambda: None)
    with pytest.raises(SystemExit, match=r"^0$"):
        runpy.run_path(str(script_path), run_name="__main__")
    assert capsys.readouterr().out.startswith("usage:")
