"""Assemble the ASGI application and its uvicorn server."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager

import uvicorn
from fastapi import FastAPI, Request
from starlette.exceptions import HTTPException
from starlette.responses import Response

from .. import __version__
from ..errors import InputError
from ..summarization.pipeline import SummarizationPipeline
from .access import AccessMiddleware
from .admission import AdmissionMiddleware
from .logs import filter_request_logs
from .metrics import Metrics, OutcomeMiddleware
from .openapi import complete_schema
from .page import build_page_response
from .responses import build_error_response
from .routes import router
from .scheduler import BatchScheduler
from .schemas import Parameters
from .service import SummarizationService
from .settings import ServerSettings


def create_server(
    summarizers: Sequence[SummarizationPipeline], settings: ServerSettings, on_ready: Callable[[], object]
) -> uvicorn.Server:
    """Create a server, which `run(sockets=[...])` starts. It logs no requests.

    Args:
        summarizers: The pipelines. An input goes to the first that supports its type.
        settings: The access rules and limits.
        on_ready: Called when the models are warmed up, and requests are about to be accepted.

    Returns:
        The server. After SIGTERM, or once its `should_exit` is set, it finishes the accepted requests and stops.
    """
    app = _create_app(summarizers, settings, on_ready)
    config = uvicorn.Config(app, log_config=None, access_log=False, lifespan="on", ws="none", server_header=False)
    return uvicorn.Server(config)


def _create_app(
    summarizers: Sequence[SummarizationPipeline], settings: ServerSettings, on_ready: Callable[[], object]
) -> FastAPI:
    metrics = Metrics()
    scheduler = BatchScheduler(settings.batch_size, metrics.record_batch)
    service = SummarizationService(summarizers, scheduler)

    @asynccontextmanager
    async def run_scheduler(app: FastAPI) -> AsyncIterator[None]:
        task = asyncio.create_task(scheduler.run_batches())
        try:
            await service.run_warmup()  # its warnings, such as those about quantization, belong in the log
            with filter_request_logs():
                on_ready()
                yield
        finally:
            task.cancel()

    app = FastAPI(
        title="tgdga",
        version=__version__,
        lifespan=run_scheduler,
        docs_url=None,  # both documentation pages load scripts from another host
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # it would record the messages of exceptions
    )
    app.state.service = service
    app.state.metrics = metrics
    app.state.page = build_page_response(settings.api_key is not None)
    app.include_router(router)
    complete_schema(app, settings.api_key is not None)

    @app.exception_handler(InputError)
    async def handle_input_error(request: Request, error: InputError) -> Response:
        parameter = "speakers" if error.parameter == "speaker" else error.parameter
        return build_error_response(422, str(error), parameter if parameter in Parameters.model_fields else None)

    @app.exception_handler(HTTPException)
    async def handle_routing_error(request: Request, error: HTTPException) -> Response:
        message = f"{error.detail}; /openapi.json lists the routes."
        return build_error_response(error.status_code, message, headers=error.headers)

    # The last one is the outermost.
    app.add_middleware(AdmissionMiddleware, settings, metrics)
    app.add_middleware(AccessMiddleware, settings)
    app.add_middleware(OutcomeMiddleware, metrics, set(app.openapi()["paths"]))
    return app
