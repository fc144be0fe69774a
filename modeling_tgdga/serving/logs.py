"""Keep the content of requests out of the log. Messages of readers and exceptions can quote it."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

logger = logging.getLogger(__name__)

_PACKAGE_NAME = __name__.partition(".")[0]
_request_warnings: ContextVar[list[str] | None] = ContextVar("request_warnings", default=None)


class _WarningCollector(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warnings = _request_warnings.get()
        if warnings is not None and record.getMessage() not in warnings:
            warnings.append(record.getMessage())


@contextmanager
def filter_request_logs() -> Iterator[None]:
    """Drop the records of all libraries that are logged within `collect_warnings`, from the root logger's handlers."""

    def is_outside_request(record: logging.LogRecord) -> bool:
        return _request_warnings.get() is None

    collector = _WarningCollector(logging.WARNING)
    handlers = list(logging.root.handlers)
    logging.getLogger(_PACKAGE_NAME).addHandler(collector)
    for handler in handlers:
        handler.addFilter(is_outside_request)
    try:
        yield
    finally:
        logging.getLogger(_PACKAGE_NAME).removeHandler(collector)
        for handler in handlers:
            handler.removeFilter(is_outside_request)


@contextmanager
def collect_warnings() -> Iterator[list[str]]:
    """Yield a list that receives this package's distinct warnings in the block, while `filter_request_logs` applies."""
    warnings: list[str] = []
    token = _request_warnings.set(warnings)
    try:
        yield warnings
    finally:
        _request_warnings.reset(token)


def log_failure(error: Exception) -> None:
    """Log the type and the stack of `error`, without its message."""
    stack = "".join(traceback.format_tb(error.__traceback__))
    logger.error("A request failed with %s. Its message is omitted, as it may quote the input.\n%s", type(error), stack)
