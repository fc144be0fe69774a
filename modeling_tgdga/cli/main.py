"""Parse the command line, run a command, and report any error in one line."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from .. import __version__
from ..errors import CallerError
from .commands import distance, evaluate, export, inspect, serve, summarize, train, verify

_COMMAND_MODULES = (summarize, serve, verify, inspect, evaluate, train, distance, export)
# Library parameters whose flag has another name.
_OPTION_NAMES = {"data_directory": "data_dir", "output_directory": "output_dir", "triples": "knowledge"}


class _ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the `tgdga` command.

    Args:
        argv: the arguments, without the program name. Defaults to `sys.argv[1:]`.

    Returns:
        The exit status: 0 on success, 1 on an error and 130 on an interrupt.

    Raises:
        SystemExit: after `--help` or `--version`, and with status 2 on a usage error.
    """
    arguments = _build_parser().parse_args(argv)
    logging.basicConfig(format="tgdga: %(message)s")
    logging.getLogger("pypdf").setLevel(logging.ERROR)  # it logs each repair, and the reader reports lost pages
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # the locale may not encode speaker names
    try:
        arguments.run_command(arguments)
    except KeyboardInterrupt:
        print("tgdga: interrupted", file=sys.stderr)
        return 130
    except Exception as error:
        if os.environ.get("TGDGA_DEBUG"):
            raise
        message = _format_error(error) + _format_flag_hint(error, arguments)
        print("tgdga:", *message.split(), file=sys.stderr)
        return 1
    return 0


def _build_parser() -> argparse.ArgumentParser:
    parser = _ArgumentParser(
        prog="tgdga", description="Summarize chats and documents, score summaries, train and publish models."
    )
    parser.add_argument("--version", action="version", version=f"tgdga {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True)
    for module in _COMMAND_MODULES:
        command_name = module.__name__.rpartition(".")[2]
        command_parser = subparsers.add_parser(command_name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command_parser)
        flags = {flag for action in command_parser._actions for flag in action.option_strings}
        command_parser.set_defaults(run_command=module.run_command, command_flags=flags)
    return parser


def _format_error(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, OSError | ValueError):
        return str(error)
    return f"{type(error).__name__}: {error} (set TGDGA_DEBUG=1 for the traceback)"


def _format_flag_hint(error: Exception, arguments: argparse.Namespace) -> str:
    """Name the flag that corresponds to `error.parameter`, if the running command has one."""
    if not (isinstance(error, CallerError) and error.parameter):
        return ""
    option_name = _OPTION_NAMES.get(error.parameter, error.parameter)
    flag = f"--{option_name.replace('_', '-')}"
    return f" (see {flag})" if flag in arguments.command_flags else ""
