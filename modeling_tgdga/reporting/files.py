"""Check and write the output files for one conversation or cluster."""

import gzip
import json
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..errors import InputError, OutputExistsError
from ..schema.cluster import Cluster
from ..schema.conversation import Conversation
from ..utils.files import (
    check_output,
    check_output_suffix,
    compute_digest,
    compute_file_digest,
    get_format_suffix,
    get_metadata_path,
    is_generated_output,
    is_html_report,
    is_stream,
    open_file,
    open_output,
    read_metadata,
)
from .csv import render_csv
from .docx import render_docx
from .layout import Layout
from .markdown import render_markdown

Renderer = Callable[[Layout], str | bytes]

_RENDERERS: dict[str, Renderer] = {
    ".md": render_markdown,
    ".markdown": render_markdown,
    ".docx": render_docx,
    ".csv": render_csv,
}
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_HTML_SUFFIXES = (".html", ".htm")
_JSON_RESULT_START = b'{"summary_text": '


def has_json_suffix(path: Path) -> bool:
    """Return whether the suffix of `path` declares JSON."""
    return get_format_suffix(path) in _JSON_SUFFIXES


def select_renderer(path: Path) -> Renderer | None:
    """Return the renderer of the document format that the suffix of `path` declares, or `None` for text and JSON."""
    return _RENDERERS.get(get_format_suffix(path))


def check_summary_path(path: Path, source: Conversation | Cluster, as_json: bool, overwrite: bool) -> None:
    """Check that the summary of `source` can be written to `path`.

    An unmodified summary that tgdga wrote may be replaced. If it is not JSON and its input or query differs, that
    requires `overwrite`.

    Args:
        path: the output file.
        source: the input.
        as_json: whether the summary is written as JSON.
        overwrite: whether the summary of another input may be replaced.

    Raises:
        InputError: if `path` cannot be written, or its suffix declares another format.
        OutputExistsError: if `path` holds content that may not be replaced.
    """

    def is_replaceable(path: Path) -> bool:
        metadata = read_metadata(path)
        if "content" not in metadata:
            return _is_json_result(path)  # tgdga 0.1.0 wrote no metadata for a single summary
        if not is_generated_output(path):
            return False
        if overwrite or metadata.get("input") == _compute_source_digest(source) or metadata.get("is_json"):
            return True
        raise OutputExistsError(
            f"{path} is the summary of another input and would be overwritten; choose another path or allow "
            "overwriting.",
            "overwrite",
        )

    check_output_suffix(path, _JSON_SUFFIXES if as_json else (".txt", *_RENDERERS, *_JSON_SUFFIXES), "output")
    check_output(path, is_replaceable, parameter="output")


def write_summary(path: Path, content: str | bytes, source: Conversation | Cluster, as_json: bool) -> None:
    """Atomically write a summary, and the metadata that identifies the file as an output of tgdga.

    Args:
        path: the output file.
        content: the rendered summary.
        source: the input that it summarizes.
        as_json: whether `content` is JSON.
    """
    with open_output(path, is_binary=isinstance(content, bytes)) as file:
        file.write(content)
    if not is_stream(path):
        metadata = {"content": compute_file_digest(path), "input": _compute_source_digest(source), "is_json": as_json}
        with open_output(get_metadata_path(path)) as file:
            print(json.dumps(metadata), file=file)


def check_report_path(path: Path, summary_path: Path | None) -> None:
    """Check that an HTML report can be written to `path`. Only another report may be replaced.

    Args:
        path: the report file.
        summary_path: the file that the summary is written to, if any.

    Raises:
        InputError: if `path` cannot be written, equals `summary_path` or has the suffix of another format.
        OutputExistsError: if `path` holds anything but a report.
    """
    if summary_path is not None and path.resolve() == summary_path.resolve():
        raise InputError(f"The report and the summary would both be written to {path}; use two paths.", "html")
    check_output(path, is_html_report, parameter="html")
    check_output_suffix(path, _HTML_SUFFIXES, "html")


def _compute_source_digest(source: Conversation | Cluster) -> str:
    is_question = isinstance(source, Conversation) and source.query  # the text of a cluster includes its query
    return compute_digest((f"{source.query}\0{source}" if is_question else str(source)).encode())


def _is_json_result(path: Path) -> bool:
    """Return whether `path` holds exactly one result with its sentences, on one line."""
    with suppress(ValueError, RecursionError, EOFError, zlib.error, gzip.BadGzipFile), open_file(path, "rb") as file:
        if file.read(len(_JSON_RESULT_START)) == _JSON_RESULT_START:
            result = json.loads(_JSON_RESULT_START + file.readline())
            return result.keys() - {"sections", "truncated"} == {"summary_text", "sentences"} and not file.read(1)
    return False
