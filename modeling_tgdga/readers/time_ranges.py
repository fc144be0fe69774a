"""Select the turns of a conversation within a time range."""

import datetime
import re
from collections.abc import Sequence

from ..errors import InputError
from ..schema.conversation import Turn
from .dates import UNKNOWN_YEAR, Moment, list_date_orders, parse_moment
from .formats.transcript import AmbiguousInputError

_CLOCK_ONLY_PATTERN = re.compile(r"(\d{1,3}):\d\d?(:\d\d?)?(?:[.,]\d+)?")


def parse_bound(text: str, parameter: str, is_elapsed: bool = False) -> Moment:
    """Interpret the start or the end of a range.

    Args:
        text: A date, a time or both.
        parameter: Its name in the error.
        is_elapsed: See `parse_moment`.

    Raises:
        InputError: If `text` is not a time, or its date is ambiguous or has no year.
    """
    moments = {parse_moment(text, order, is_elapsed) for order in ("dmy", "mdy")} - {None}
    moment = moments.pop() if len(moments) == 1 else None
    if moment is None or (moment.day and not moment.has_full_date()):
        raise InputError(
            f"{parameter} must be an unambiguous date or time, such as 2025-03-04, '2025-03-04 14:30' or 14:30, got "
            f"{text!r:.80}.",
            parameter,
        )
    return moment


def select_time_range(
    turns: Sequence[Turn], since: str | None, until: str | None, date_order: str | None = None
) -> list[Turn]:
    """Select the turns from `since` to `until`, both inclusive. A turn without a time has that of the preceding turn.

    Args:
        turns: The turns.
        since: The start of the range, or `None`.
        until: The end of the range, or `None`. A date includes its whole day, and `14:30` its whole minute.
        date_order: The order of numeric dates such as `3/4/25`. By default it is inferred from all turns.

    Returns:
        At least one turn.

    Raises:
        AmbiguousInputError: If the selection depends on an order of day and month that the turns do not determine.
        InputError: If a bound is invalid, cannot be compared with the times of the turns, or selects no turn.
    """
    parameter = "since" if since else "until"
    times = [turn.time for turn in turns if turn.time]
    if not times:
        raise InputError(f"{parameter} needs times, and the conversation has none.", parameter)
    is_elapsed = _has_elapsed_times(times) or any(turn.end_time for turn in turns)
    bounds = {name: parse_bound(text, name, is_elapsed) for name, text in (("since", since), ("until", until)) if text}
    selections = {
        order: _select_turns(turns, _parse_turn_times(turns, order, is_elapsed, parameter), bounds)
        for order in list_date_orders([times], date_order)
    }
    selection, *other_selections = selections.values()
    if any(other_selection != selection for other_selection in other_selections):
        cause = f"In dates such as {times[0]!r:.60}, either the day or the month could be first"
        raise AmbiguousInputError(cause, selections, "date_order")
    if not selection:
        raise InputError(
            f"No turn is in the time range; the conversation runs from {times[0]!r:.60} to {times[-1]!r:.60}.",
            parameter,
        )
    return selection


def _has_elapsed_times(times: Sequence[str]) -> bool:
    """Distinguish offsets in a recording from times of day: they start at zero, exceed 23:59 or gain an hour field."""
    clocks = [_CLOCK_ONLY_PATTERN.fullmatch(time) for time in times]
    if not all(clocks):
        return all(len(time) < 50 and re.fullmatch(r"[\d.]+|\d+ ?[hms][a-z\d ]*", time) for time in times)
    first_fields = [int(clock[1]) for clock in clocks if clock]
    field_counts = {bool(clock[2]) for clock in clocks if clock}
    return first_fields[0] == 0 or max(first_fields) > 23 or len(field_counts) > 1


def _parse_turn_times(turns: Sequence[Turn], date_order: str, is_elapsed: bool, parameter: str) -> list[Moment]:
    moments: list[Moment] = []
    previous_time = ""
    for number, turn in enumerate(turns, 1):
        if turn.time and turn.time != previous_time:
            moment = parse_moment(turn.time, date_order, is_elapsed)
            if moment is None:
                raise InputError(f"The time of turn {number}, {turn.time!r:.60}, is not an absolute time.", parameter)
            if moments and not moment.day:
                moment = moment._replace(day=moments[-1].day)
            moments += [moment] * (number - len(moments))  # leading turns without a time get the first one
            previous_time = turn.time
        elif moments:
            moments.append(moments[-1])
    return moments


def _select_turns(turns: Sequence[Turn], moments: Sequence[Moment], bounds: dict[str, Moment]) -> list[Turn]:
    days = {moment.day for moment in moments}
    is_selected = [True] * len(turns)
    for parameter, bound in bounds.items():
        if bound.day and None in days:
            raise InputError(f"{parameter} has a date, but the turns do not; give a time, such as 14:30.", parameter)
        if not bound.day and len(days - {None}) > 1:
            raise InputError(f"The conversation spans several days, so {parameter} needs a date.", parameter)
        for index, moment in enumerate(moments):
            difference = _compute_difference(moment, bound)
            is_selected[index] &= (
                difference + moment.precision > 0 if parameter == "since" else difference < bound.precision
            )
    return [turn for turn, is_in_range in zip(turns, is_selected, strict=True) if is_in_range]


def _compute_difference(moment: Moment, bound: Moment) -> int:
    """Return the difference in seconds. Time zones count only if both have one, and so do years."""
    day: datetime.date | None = bound.day or moment.day
    if day and moment.day and not moment.has_full_date():
        day = day.replace(year=UNKNOWN_YEAR)
    difference = moment.count_seconds() - bound._replace(day=day).count_seconds()
    if moment.utc_offset is not None and bound.utc_offset is not None:
        difference -= moment.utc_offset - bound.utc_offset
    return difference
