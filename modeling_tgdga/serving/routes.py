"""The routes. They use `service`, `metrics` and `page` of the application's state."""

import json
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

from fastapi import APIRouter, Request
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.responses import HTMLResponse, PlainTextResponse, Response, StreamingResponse

from .. import __version__
from ..errors import InputError
from ..reporting.html import check_report_support
from .bodies import RequestBody, read_body
from .openapi import SUMMARIZATION_OPERATION
from .page import build_report_event
from .responses import build_json_response
from .schemas import Result, Summary
from .service import SummarizationService

router = APIRouter()


class _JsonLinesResponse(StreamingResponse):
    media_type = "application/x-ndjson"


@router.get("/", response_class=HTMLResponse)
async def get_page(request: Request) -> Response:
    """The upload page."""
    return request.app.state.page


@router.get("/health")
async def get_health() -> dict[str, str]:
    """Succeeds once the models are loaded."""
    return {"status": "ok", "version": __version__}


@router.get("/metrics", response_class=PlainTextResponse)
async def get_metrics(request: Request) -> Response:
    """The Prometheus metrics."""
    return Response(generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_LATEST)


@router.post("/", response_model=list[Summary], **SUMMARIZATION_OPERATION)
async def create_summary_texts(request: Request) -> Response:
    """The Hugging Face summarization protocol: a list with the `summary_text` of each input."""
    results = await _summarize_inputs(request.app.state.service, await read_body(request))
    return build_json_response(
        [{key: result[key] for key in Summary.model_fields if key in result} for result in results]
    )


@router.post("/summarize", response_model=Result | list[Result], **SUMMARIZATION_OPERATION)
async def create_results(request: Request) -> Response:
    """The full result with its sources, or for a list of inputs a list of results."""
    body = await read_body(request)
    results = await _summarize_inputs(request.app.state.service, body)
    return build_json_response(results if body.is_batch else results[0])


@router.post("/report", response_class=_JsonLinesResponse, **SUMMARIZATION_OPERATION)
async def create_report(request: Request) -> Response:
    """JSON Lines for one input: its `progress`, and then either the `report` or an `error`."""
    service: SummarizationService = request.app.state.service
    body = await read_body(request)
    if body.is_batch:
        raise InputError(f"A report has one input, but `inputs` is a list of {len(body.inputs)}.")
    (prepared,) = await service.prepare_inputs(body)
    check_report_support(prepared.summarizer)

    async def iterate_lines() -> AsyncIterator[str]:
        event: dict[str, Any]
        try:
            async with aclosing(service.generate_outputs([prepared], body.parameters)) as progress_updates:
                async for progress in progress_updates:
                    yield json.dumps({"progress": progress._asdict()}) + "\n"
            event = {
                "report": await service.run_in_thread(build_report_event, prepared, bool(body.parameters.max_words))
            }
        except InputError as error:
            event = {"error": str(error)}
        yield json.dumps(event) + "\n"

    # The second header disables the buffering of nginx.
    return _JsonLinesResponse(iterate_lines(), headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"})


async def _summarize_inputs(service: SummarizationService, body: RequestBody) -> list[dict[str, Any]]:
    inputs = await service.prepare_inputs(body)
    async for _ in service.generate_outputs(inputs, body.parameters):
        pass
    results = []
    for prepared in inputs:
        result = await service.run_in_thread(prepared.assemble_result)
        results.append({**result, **({"warnings": prepared.warnings} if prepared.warnings else {})})
    return results
