"""Serve summaries over HTTP, with a page for uploads."""

import argparse
import importlib.util
import ipaddress
import logging
import os
import re
import signal
import socket
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import InputError
from ...hub.constants import DEFAULT_CLUSTER_CHECKPOINT, DEFAULT_CONVERSATION_CHECKPOINT
from ...serving.settings import ServerSettings
from ..options import parse_positive_integer
from ..runtime import initialize_transformers

if TYPE_CHECKING:
    from ...summarization.pipeline import SummarizationPipeline

_API_KEY_VARIABLE = "TGDGA_API_KEY"
_MIN_API_KEY_LENGTH = 16
_REQUIRED_MODULES = ("fastapi", "prometheus_client", "python_multipart", "uvicorn")
_MEGABYTE = 1_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments to `parser`."""
    defaults = ServerSettings()
    parser.add_argument(
        "--host",
        type=_parse_address,
        default="127.0.0.1",
        metavar="ADDRESS",
        help=f"the IP address to listen on; any but loopback requires {_API_KEY_VARIABLE} (default: %(default)s)",
    )
    parser.add_argument("--port", type=_parse_port, default=8000, help="0 selects a free port (default: %(default)s)")
    parser.add_argument(
        "--allowed-host",
        action="append",
        default=[],
        type=_parse_host_name,
        metavar="NAME",
        help="a host name, besides localhost, by which clients reach the server; repeatable",
    )
    parser.add_argument(
        "--model",
        action="append",
        help="a bundled name, a directory or a Hub id; repeatable (default: one for each type of input)",
    )
    parser.add_argument("--backbone", type=Path, metavar="DIRECTORY", help="a local copy of the backbone of --model")
    parser.add_argument("--exact", action="store_true", help="compute in fp32, which is several times slower")
    for flag, default, description in (
        ("--batch-size", defaults.batch_size, "the maximum number of inputs or sections in a batch"),
        ("--max-requests", defaults.max_requests, "the maximum number of queued and running requests"),
        ("--max-body-mb", defaults.max_body_bytes // _MEGABYTE, "the size limit of a request, in megabytes"),
    ):
        parser.add_argument(
            flag, type=parse_positive_integer, default=default, metavar="N", help=f"{description} (default: {default})"
        )


def run_command(arguments: argparse.Namespace) -> None:
    """Serve until SIGTERM or an interrupt.

    Raises:
        InputError: if the `serving` extra is missing, the address requires an API key, or the port is unavailable.
        OSError: if a model cannot be loaded.
    """
    settings = ServerSettings(
        api_key=_read_api_key(arguments.host),
        allowed_hosts=frozenset(arguments.allowed_host),
        max_body_bytes=arguments.max_body_mb * _MEGABYTE,
        max_requests=arguments.max_requests,
        batch_size=arguments.batch_size,
    )
    if arguments.backbone and len(arguments.model or ()) != 1:
        raise InputError("--backbone applies to one model; name that model with a single --model.")
    if missing_names := [name for name in _REQUIRED_MODULES if importlib.util.find_spec(name) is None]:
        raise InputError(
            f"The server requires {', '.join(missing_names)}; install tgdga again with its `serving` extra, such as "
            "with `pip install '.[serving]'` in its repository."
        )
    with _open_listener(arguments.host, arguments.port) as listener:
        host = f"[{arguments.host}]" if arguments.host.version == 6 else arguments.host
        url = f"http://{host}:{listener.getsockname()[1]}"
        if sys.stderr.isatty():
            print("tgdga: loading the models", file=sys.stderr)
        initialize_transformers()
        from ...serving.app import create_server

        report_readiness = partial(print, f"tgdga: serving on {url}", file=sys.stderr, flush=True)
        server = create_server(_load_summarizers(arguments), settings, report_readiness)
        logging.captureWarnings(True)  # the server filters the log, and a library's warning may quote the input
        # uvicorn raises the signal again after its shutdown, and this handler then permits the exit status 0.
        signal.signal(signal.SIGTERM, server.handle_exit)
        server.run([listener])


def _read_api_key(address: ipaddress.IPv4Address | ipaddress.IPv6Address) -> str | None:
    api_key = os.environ.get(_API_KEY_VARIABLE, "").strip() or None
    hint = f"set {_API_KEY_VARIABLE} to a secret such as the output of `openssl rand -hex 16`"
    if api_key is None and not address.is_loopback:
        raise InputError(f"Other machines can reach {address}, so it requires an API key; {hint}.")
    if api_key is not None and not re.fullmatch(rf"[!-~]{{{_MIN_API_KEY_LENGTH},}}", api_key):
        raise InputError(f"The API key must have {_MIN_API_KEY_LENGTH} or more visible ASCII characters; {hint}.")
    return api_key


def _open_listener(address: ipaddress.IPv4Address | ipaddress.IPv6Address, port: int) -> socket.socket:
    """Listen before the models load, so that a port in use is reported at once."""
    family = socket.AF_INET6 if address.version == 6 else socket.AF_INET
    try:
        listener = socket.create_server((str(address), port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {address}, port {port}: {os.strerror(error.errno or 0)}.", "port"
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # asyncio sets it only on its own sockets
    return listener


def _load_summarizers(arguments: argparse.Namespace) -> list["SummarizationPipeline"]:
    import torch

    from ...summarization.loading import load_pipeline

    # Idle OpenMP threads of this thread would make libgomp stop spin-waiting in the thread that generates.
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        models = arguments.model or [DEFAULT_CONVERSATION_CHECKPOINT, DEFAULT_CLUSTER_CHECKPOINT]
        return [load_pipeline(model, arguments.backbone, arguments.exact) for model in models]
    finally:
        torch.set_num_threads(thread_count)


def _parse_address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    try:
        return ipaddress.ip_address("127.0.0.1" if text == "localhost" else text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected an IP address, got {text!r}") from None


def _parse_host_name(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"expected a host name without a scheme or a port, got {text!r}")
    return text.lower()


def _parse_port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"expected an integer from 0 to 65535, got {text!r}")
    return int(text)
