"""Interpret the times of turns, which the conversation formats keep as the source spells them."""

import datetime
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import InputError

DATE_ORDERS = ("dmy", "mdy", "ymd")
_MAX_TIME_CHARACTERS = 100
# Prefixes of the month names in English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_PREFIXES = (
    *("jan|jän|ene|gen", "f[eé][bv]", "m[aä]r|mrt", "a[pbv]r", "ma[yig]|mei", "jun|juin|giu"),
    *("jul|juil|lug", "aug|ao[uû]|ago", "se[pt]", "o[ck]t|ott|out", "nov", "d[eéi][cz]"),
)
_MONTH_PATTERN = re.compile("(?i)" + "|".join(f"({prefixes})" for prefixes in _MONTH_PREFIXES))
_MONTH = rf"(?P<month>(?:{'|'.join(_MONTH_PREFIXES)})[^\W\d]*+)\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|er)?(?![\d:])"
_YEAR = r"(?:[-/, ]++(?:de )?(?P<year>\d{4}|(?<=[-/])\d\d|\d\d(?=,? \d\d?:))(?![\d:]))?"
_NAMED_DATE_PATTERNS = (
    re.compile(rf"(?i)(?<![\d:.]){_DAY}\.?[-/ ]?(?:de |of )?{_MONTH}{_YEAR}"),
    re.compile(rf"(?i)\b{_MONTH} ?{_DAY}(?: (?=\d\d:\d\d:\d\d (?:\S++ )?(?P<final_year>\d{{4}})$))?{_YEAR}"),
)
_NUMERIC_DATE_PATTERN = re.compile(r"(?<![\d:])(\d{1,4})([-/.]|年) ?(\d{1,2})(?:\2|月) ?(\d{1,4})(?![\d:])")
_CLOCK_PATTERN = re.compile(
    r"(?i)(?<!\d)(?P<first>\d{1,3})"
    r"(?:[:.h](?P<second>\d\d?)(?:[:.](?P<third>\d\d?)(?!\d))?(?:[.,]\d++)?|(?= ?[ap]\.?m))"
    r"(?: ?(?P<period>[ap])\.? ?m\b\.?)?(?: ?(?:(?P<utc>Z|UTC|GMT)\b ?)?(?P<offset>[-+]\d\d:?\d\d(?![\d:]))?)"
)
_DURATION_PATTERN = re.compile(
    r"(?i)(?:(\d{1,3}) ?h[a-z]* ?)?(?:(\d{1,4}) ?m[a-z]* ?)?(?:(\d{1,6})(?:\.\d+)? ?(?:s[a-z]*)?)?"
)
_RELATIVE_DAY_PATTERN = re.compile(r"(?i)\b(?:today|yesterday|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b")


class Moment(NamedTuple):
    """What a time string states. A part that it does not state is `None`.

    Args:
        day: The date. Its year is `UNKNOWN_YEAR` if the string has none.
        seconds: The seconds since midnight, or since the start of a recording.
        utc_offset: The offset of the time zone in seconds.
        precision: The length in seconds of the period that the string denotes, such as 60 for `09:05`.
    """

    day: datetime.date | None = None
    seconds: int | None = None
    utc_offset: int | None = None
    precision: int = 86_400

    def count_seconds(self) -> int:
        """Return a number that orders moments by their date and time, without regard to time zones."""
        return (self.day.toordinal() * 86_400 if self.day else 0) + (self.seconds or 0)

    def has_full_date(self) -> bool:
        """Return whether the day, the month and the year are known."""
        return self.day is not None and self.day.year != UNKNOWN_YEAR


UNKNOWN_YEAR = 4  # a leap year


def parse_moment(text: str, date_order: str, is_elapsed: bool = False) -> Moment | None:
    """Interpret one time string.

    Args:
        text: A date, a time or both, in any common spelling.
        date_order: One of `DATE_ORDERS`, for a numeric date that does not start with a four-digit year.
        is_elapsed: Whether `12:30` is minutes and seconds, rather than hours and minutes.

    Returns:
        The moment, or `None` if `text` is invalid, relative (`Yesterday`) or not recognized.
    """
    text = " ".join(text[:_MAX_TIME_CHARACTERS].split())
    if not text:
        return None
    try:
        day, remainder = _parse_date(text, date_order)
    except ValueError:
        return None
    if day is None and _RELATIVE_DAY_PATTERN.search(text):
        return None
    duration = _DURATION_PATTERN.fullmatch(text)
    if duration and (is_elapsed or not text[-1].isdigit()):
        hours, minutes, seconds = (int(part or 0) for part in duration.groups())
        return Moment(None, 3600 * hours + 60 * minutes + seconds, precision=1)
    clock = _CLOCK_PATTERN.search(remainder)
    if clock is None:
        return Moment(day) if day else None
    hours, minutes, seconds = (int(clock[name] or 0) for name in ("first", "second", "third"))
    has_seconds = clock["third"] is not None
    if is_elapsed and not (day or clock["period"]) and clock[0].count(":") == 1:
        hours, minutes, seconds, has_seconds = 0, hours, minutes, True
    if clock["period"]:
        hours = hours % 12 + 12 * (clock["period"].lower() == "p")
    if seconds > 60 or (minutes > 59 and not is_elapsed) or (day and hours > 24):
        return None
    utc_offset = 0 if clock["utc"] else None
    if offset := clock["offset"]:
        utc_offset = int(f"{offset[0]}1") * (3600 * int(offset[1:3]) + 60 * int(offset[-2:]))
    return Moment(day, 3600 * hours + 60 * minutes + seconds, utc_offset, 1 if has_seconds else 60)


def list_date_orders(time_sequences: Sequence[Sequence[str]], date_order: str | None = None) -> list[str]:
    """Find the orders of day, month and year that suit all numeric dates.

    Args:
        time_sequences: The time strings of each file, in the file's order.
        date_order: The order that the user specified.

    Returns:
        The orders in which all dates are valid, without those that contradict the chronological order of a file while
        another one does not. It has one element unless the dates are ambiguous.

    Raises:
        InputError: If `date_order` is unknown, or no order suits all dates.
    """
    if date_order not in (None, *DATE_ORDERS):
        raise InputError(f"date_order must be one of {', '.join(DATE_ORDERS)}, got {date_order!r}.", "date_order")
    sequences = [
        [match for time in times if (match := _NUMERIC_DATE_PATTERN.search(time[:_MAX_TIME_CHARACTERS]))]
        for times in time_sequences
    ]
    matches = [match for sequence in sequences for match in sequence if len(match[1]) <= 2]
    if not matches:
        return [date_order or "ymd"]
    texts = [[text for text, _ in itertools.groupby(match[0] for match in sequence)] for sequence in sequences]
    default_orders = ("dmy",) if all(match[2] == "." for match in matches) else ("dmy", "mdy")
    for orders in [(date_order,)] if date_order else [default_orders, ("mdy", "ymd")]:
        days = {order: [[parse_moment(text, order) for text in sequence] for sequence in texts] for order in orders}
        valid_orders = [order for order in orders if all(map(all, days[order]))]
        if valid_orders:
            return [order for order in valid_orders if all(map(_is_sorted, days[order]))] or valid_orders
    expected_order = f"the order {date_order}" if date_order else "one order of day and month"
    raise InputError(
        f"The dates, starting with {matches[0][0]!r}, are not all valid in {expected_order}.", "date_order"
    )


def _is_sorted(moments: Sequence[Moment | None]) -> bool:
    values = [moment.count_seconds() for moment in moments if moment]
    return values == sorted(values)


def _parse_date(text: str, date_order: str) -> tuple[datetime.date | None, str]:
    """Return the date in `text`, and the text without it. Raise `ValueError` if the date does not exist."""
    match = _NUMERIC_DATE_PATTERN.search(text)
    if match:
        parts = dict(zip("ymd" if len(match[1]) > 2 else date_order, match.group(1, 3, 4), strict=True))
        year, month, day = int(parts["y"]), int(parts["m"]), int(parts["d"])
    else:
        matches = filter(None, (pattern.search(text) for pattern in _NAMED_DATE_PATTERNS))
        # In "mar. 4 mars 2025", the weekday resembles a month, so a date with a year takes precedence.
        match = max(matches, key=lambda candidate: bool(candidate["year"]), default=None)
        if match is None:
            return None, text
        month_match = _MONTH_PATTERN.match(match["month"])
        month, day = (month_match and month_match.lastindex) or 0, int(match["day"])
        year_text = match["year"] or match.groupdict().get("final_year")
        if not year_text:
            return datetime.date(UNKNOWN_YEAR, month, day), f"{text[: match.start()]} {text[match.end() :]}"
        year = int(year_text)
    year += 0 if year >= 100 else 1900 if year >= 70 else 2000
    return datetime.date(year, month, day), f"{text[: match.start()]} {text[match.end() :]}"
