"""Options that several commands share."""

import argparse
from pathlib import Path

from ..data.columns import Columns
from ..data.loading import DataSet
from ..errors import InputError
from ..readers.conversation_files import read_conversation
from ..readers.dates import DATE_ORDERS
from ..readers.formats.registry import INPUT_FORMAT_NAMES
from ..readers.formats.transcript import DEFAULT_READ_OPTIONS, ReadOptions
from ..readers.selection import TurnSelection
from ..schema.conversation import Conversation

_COLUMN_ROLES = ("input", "summary", "query")


def add_data_options(parser: argparse.ArgumentParser, split: str | None, *column_roles: str) -> None:
    """Add the options that `build_dataset` reads.

    Args:
        parser: the command's parser.
        split: the default of `--split`. `None` leaves the default to the command.
        column_roles: each role gets a `--ROLE-column` option. Defaults to input, summary and query. A command that
            reads the input column also gets `--include-private`.
    """
    column_roles = column_roles or _COLUMN_ROLES
    group = parser.add_argument_group("data sets")
    for role in column_roles:
        group.add_argument(f"--{role}-column", metavar="NAME", help=f"the {role} column (default: detected by name)")
    group.add_argument("--subset", help="the configuration of a Hub data set")
    group.add_argument("--split", default=split, help=f"the split of a Hub data set (default: {split or 'train'})")
    if "input" in column_roles:
        add_privacy_option(parser)


def add_privacy_option(parser: argparse.ArgumentParser) -> None:
    """Add `--include-private` to `parser`."""
    parser.add_argument(
        "--include-private",
        action="store_true",
        help="also read the direct messages and private channels of a Zoom or Slack export",
    )


def add_reader_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `build_read_options` and `build_turn_selection` read."""
    group = parser.add_argument_group("conversations")
    group.add_argument(
        "--input-format",
        choices=INPUT_FORMAT_NAMES,
        metavar="FORMAT",
        help=f"one of {', '.join(INPUT_FORMAT_NAMES)} (default: detected)",
    )
    group.add_argument("--text-column", metavar="NAME", help="the column or key that has the text of a message")
    group.add_argument("--speaker-column", metavar="NAME", help="the column or key that has the speaker of a message")
    group.add_argument("--chat", metavar="NAME", help="one chat of an export that has several")
    group.add_argument(
        "--speaker",
        action="append",
        default=[],
        type=_parse_speaker_name,
        metavar="LABEL=NAME",
        help="name a speaker, as in SPEAKER_00=Ana; repeatable",
    )
    group.add_argument("--since", metavar="TIME", help="the first date or time to read, such as 2025-03-04 or 14:30")
    group.add_argument("--until", metavar="TIME", help="the last date or time to read")
    group.add_argument("--date-order", choices=DATE_ORDERS, help="the order of ambiguous dates such as 3/4/25")


def build_read_options(arguments: argparse.Namespace) -> ReadOptions:
    """Return the options of `add_reader_options` that override detection."""
    return ReadOptions(*(getattr(arguments, name, None) for name in ReadOptions._fields))


def build_turn_selection(arguments: argparse.Namespace) -> TurnSelection:
    """Return the speaker names and the time range among the options of `add_reader_options`.

    Raises:
        InputError: if a label has two names, or a name or a time is invalid.
    """
    speakers: dict[str, str] = {}
    for label, name in arguments.speaker:
        if speakers.setdefault(label, name) != name:
            raise InputError(f"--speaker gives {label!r} two names: {speakers[label]!r} and {name!r}.")
    return TurnSelection(speakers, arguments.since, arguments.until, arguments.date_order)


def read_conversation_inputs(arguments: argparse.Namespace) -> Conversation:
    """Read `arguments.inputs` as one conversation, with the options of `add_reader_options` and `add_privacy_option`.

    Raises:
        InputError: if an option or the input is invalid.
    """
    options, selection = build_read_options(arguments), build_turn_selection(arguments)
    conversation = read_conversation(arguments.inputs, arguments.include_private, options, selection)
    if len(arguments.inputs) > 1 and not (
        options.input_format or any(turn.speaker or turn.time for turn in conversation)
    ):
        raise InputError(
            "The inputs have no speakers or times. If they are documents, add --cluster; if they are parts of one "
            f"transcript, add --input-format {conversation.input_format.partition(',')[0]}."
        )
    return conversation


def check_cluster_options(arguments: argparse.Namespace) -> None:
    """Raise `InputError` if an option of `add_reader_options` is set, since documents would ignore it."""
    if build_read_options(arguments) != DEFAULT_READ_OPTIONS or build_turn_selection(arguments):
        names = (*ReadOptions._fields, "speaker", "since", "until")
        flag = "--" + next(name for name in names if getattr(arguments, name) not in (None, [])).replace("_", "-")
        raise InputError(f"{flag} applies only to a conversation, not to --cluster.")


def build_dataset(location: str | Path, arguments: argparse.Namespace) -> DataSet:
    """Describe a data set with the options of `add_data_options`. Nothing is read yet.

    Args:
        location: a file, a directory or `hf://datasets/ORG/NAME`.
        arguments: the parsed command line.

    Returns:
        The data set.
    """
    columns = Columns(*(getattr(arguments, f"{role}_column", None) for role in _COLUMN_ROLES))
    include_private = getattr(arguments, "include_private", False)
    split = arguments.split or "train"
    return DataSet(Path(location), columns, arguments.subset, split, include_private, build_read_options(arguments))


def parse_positive_integer(text: str) -> int:
    """Convert the value of an option, or raise `argparse.ArgumentTypeError`."""
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"expected a positive integer, got {text!r}")
    return int(text)


def _parse_speaker_name(text: str) -> tuple[str, str]:
    label, _, name = (part.strip() for part in text.rpartition("="))
    if not (label and name):
        raise argparse.ArgumentTypeError(f"expected LABEL=NAME, such as SPEAKER_00=Ana, got {text!r}")
    return label, name
