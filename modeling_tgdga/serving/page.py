"""The upload page, and the report that it shows."""

import base64
from typing import Any

import jinja2
from markupsafe import Markup
from starlette.responses import HTMLResponse

from ..readers.formats.registry import INPUT_FORMAT_NAMES
from ..reporting.docx import render_docx
from ..reporting.html import format_script_source, read_template, render_report
from ..reporting.layout import build_layout
from ..reporting.markdown import render_markdown
from ..schema.cluster import Cluster
from ..schema.conversation import Conversation, get_speakers
from .service import PreparedInput


def build_page_response(requires_api_key: bool) -> HTMLResponse:
    """Return the upload page. Its content security policy permits requests to this server only."""
    script = read_template("upload.js", __package__)
    template = jinja2.Environment(autoescape=True).from_string(read_template("upload.html", __package__))
    page = template.render(
        style=Markup(read_template("theme.css") + read_template("upload.css", __package__)),
        script=Markup(script),
        requires_api_key=requires_api_key,
        input_formats=INPUT_FORMAT_NAMES,
    )
    # The report's frame inherits this policy.
    script_sources = " ".join(map(format_script_source, (script, read_template("page.js"))))
    policy = (
        f"default-src 'none'; script-src {script_sources}; style-src 'unsafe-inline'; img-src data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    return HTMLResponse(page, headers={"Content-Security-Policy": policy})


def build_report_event(prepared: PreparedInput, has_word_limit: bool) -> dict[str, Any]:
    """Render the result of `prepared` as `tgdga summarize` writes it.

    Args:
        prepared: An input whose `output` is set.
        has_word_limit: Whether the request has `max_words`, which omits the sections from the documents.

    Returns:
        The last event of `POST /report`.
    """
    source = prepared.strategy.source
    assert isinstance(source, Conversation | Cluster)
    result = prepared.assemble_result()
    layout = build_layout(result, source.query)
    layout = layout.remove_sections() if has_word_limit else layout
    if isinstance(source, Cluster):
        counts = {"documents": len(source.documents)}
    else:
        counts = {"turns": len(source), "speakers": len(get_speakers(source))}
    return {
        "type": layout.type,
        "counts": counts,
        "warnings": prepared.warnings,
        "html": render_report(prepared.summarizer, prepared.output, result),
        "markdown": render_markdown(layout),
        "docx": base64.b64encode(render_docx(layout)).decode(),
    }
