"""Summary scoring and corpus comparison."""

from pathlib import Path

ROUGE = str(Path(__file__).with_name("rouge.py"))
"""The path of the ROUGE module, for `evaluate.load`."""
