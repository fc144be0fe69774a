"""Find a timestamp in a line of text, in any position and spelling.

The words between the numbers of a timestamp can be in any language. A vocabulary is needed only for the words at its
edges, which could also belong to a name.
"""

import itertools
import re
from typing import NamedTuple

_LETTER = r"(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0e7f])"
_WORD = rf"{_LETTER}{{1,12}}+\.?"
_LOWERCASE_WORD = rf"(?![A-ZÀ-Þ][a-zß-ÿ]){_WORD}"
_WORD_START = r"(?<![a-zß-ÿ](?=[a-z]))"
_WORD_END = rf"(?!{_LETTER}|_)"
_MONTH = (
    r"(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|(?:nov|dec)(?:ember)?)\b\.?"
)
_SHORT_WEEKDAY = r"(?:Mon|Tues?|Wed|Thu(?:rs?)?|Fri|Sat|Sun)\b\.?"
_DAY = (
    rf"(?:(?<!\w ){_SHORT_WEEKDAY}|\b{_SHORT_WEEKDAY}(?=,?\s{_MONTH})"
    rf"|{_WORD_START}(?i:(?:mon|tues|wednes|thurs|fri|satur|sun|to|yester)day|heute|gestern"
    r"|aujourd['’]hui|hier|hoy|ayer|hoje|ontem|oggi|ieri|vandaag|gisteren|сегодня|вчера"
    r"|(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch|(?:lun|mar|mercre|jeu|vendre|same)di|dimanche|lunes|martes"
    r"|miércoles|jueves|viernes|sábado)\b|今日|昨日|今天|昨天)"
)
_PERIOD_BEFORE = r"(?:(?:[上中下]午|午[前後]|[晚早]上|凌晨|傍晚|清晨|오[전후]|ÖÖ|ÖS)\s?)"
_PERIOD_AFTER = r"(?:\s?(?:[AP]\.?\s?M|[ap]\.?\s?m|Uhr|uur|[πμ]\.μ|ص|م)" + _WORD_END + r"\.?)"
_ZONE_NAME = r"(?:(?:[ECMP]|A[ECKW]|NZ)[SD]T|[CEW]ES?T|[BHIJK]ST|MSK|HKT|SGT|BRT|SAST|Z)"
_ZONE = rf"(?:Z\b|\s?\(?(?:UTC|GMT)(?:[+-]\d\d?(?::?\d\d)?)?\)?|\s?[+-]\d\d:?[03]0\b|\s{_ZONE_NAME}\b)"
_CLOCK = rf"{_PERIOD_BEFORE}?\d{{1,3}}(?:(?::\d\d){{1,3}}|(?:;\d\d){{3}})(?:[.,]\d{{1,9}})?(?!\d){_PERIOD_AFTER}?"
# Without a date or brackets, these could be other numbers.
_LOCALIZED_CLOCK = (
    rf"(?:{_CLOCK}|{_PERIOD_BEFORE}?\d\d?(?:\.|\s?[h時时시]\s?)\d\d(?:\.\d\d|[分분])?(?!\.?\d){_PERIOD_AFTER}?"
    rf"|\d\d?{_PERIOD_AFTER})"
)
_DAY_NUMBER = r"\d\d?(?:st|nd|rd|th|er|\.)?"
_DATE_END = r"(?![\d:]\d|\d|[./-]\d)"
_DATE = (
    r"(?:\d{1,4}(?:/\d\d?/|\.\s?\d\d?\.\s?|-\d\d?-)\d{1,4}(?![\d:]\d)\.?|\d{4}[年년]\s?\d\d?[月월]\s?\d\d?[日일]?"
    rf"|{_DAY_NUMBER}[\s/-](?:de |of )?{_WORD},?[\s/-](?:de )?\d{{4}}{_DATE_END}|\d\d?[/-]{_WORD}[/-]\d\d{_DATE_END}"
    rf"|{_MONTH}\s{_DAY_NUMBER},?\s\d{{4}}{_DATE_END}|\d{{4}}\.?[\s-]{_WORD}[\s-]\d\d?{_DATE_END}\.?)"
)
_SHORT_DATE = rf"(?:{_MONTH}\s{_DAY_NUMBER}|{_DAY_NUMBER}\s{_MONTH}(?:\s\d\d(?=,?\s\d))?|\d\d?/\d\d?|\d\d?\.\d\d?\.)"
_CONNECTOR = rf"(?:\s?\({_WORD}\))?[,،_]?\s?(?:[-–|@·]\s)?(?:(?:{_DAY}|{_LOWERCASE_WORD}),?\s?){{0,3}}"
_UNIT = (
    r"\d{1,4}\s?(?:(?i:h|hrs?|hours?|heures?|horas?|stunden?|uur|m|min\.|mins?|minu[a-z]{1,6}|s|se[ck]s?"
    r"|se[ckg][ou]n[dt][a-z]{0,2}|час\w{0,2}|мин\w{0,3}|сек\w{0,4}|(?:day|week|month|year)s?(?= ago))"
    rf"{_WORD_END}|時間|[分秒분초])"
)
_DURATION = rf"{_UNIT}(?:,?\s?{_UNIT}){{0,2}}(?: ago\b|{_CLOCK})?"  # Teams appends the same time as a clock
_SECONDS = r"\d{1,6}\.\d{1,3}s?"
_RANGE_SEPARATOR = r"\s?(?:-{1,2}>|[-–—→~,]|to)\s?"
_TIMESTAMP_PATTERN = re.compile(
    rf"(?<![\d./])(?<!\d:)(?:(?P<dated>(?:{_DAY},?\s)?(?:(?:{_DATE}|{_SHORT_DATE}){_CONNECTOR}{_LOCALIZED_CLOCK}{_ZONE}?"
    rf"(?:\s\d{{4}}$)?|{_LOCALIZED_CLOCK}(?:\s{_LOWERCASE_WORD})?[,،]?\s(?:[-–|·]\s|on\s)?{_DATE}|{_CLOCK},\s{_SHORT_DATE})"
    r"|^1\d{9}(?:\d{3}|\.\d++)?\b)"
    rf"|(?P<date>(?:{_DAY},?\s)?{_DATE}(?:\s?\({_WORD}\)|,?\s{_DAY})?|{_DAY},?\s{_SHORT_DATE}(?![\d:]))"
    rf"|(?P<start>(?:{_DAY},?\s(?:{_LOWERCASE_WORD}\s){{0,2}})?{_CLOCK}(?:\s(?:UTC|GMT))?"
    rf"|^\d\d?[.h][0-5]\d(?=\s[^\d-]|\s-\s\D)|{_DURATION}"
    rf"|(?:(?<=[\[(])|^(?={_SECONDS}(?:{_RANGE_SEPARATOR}|\s){_SECONDS}\s)){_SECONDS}{_PERIOD_AFTER}?)"
    rf"(?:(?:{_RANGE_SEPARATOR}|\s(?={_SECONDS}\s))(?P<end>{_CLOCK}|{_SECONDS})(?=\s?[\])]|\s|:|$))?)"
)
_CLOCK_PATTERN = re.compile(_CLOCK)
_NUMBER_PATTERN = re.compile(
    r"\d[:;./\-hms時时시年년分]|\d\s(?i:[hmsчмс]|(?:day|week|year)s? ago)|\d{4}|^\W*[A-Z][a-z]{2,8},\s"
)
_OPENING_PATTERN = re.compile(r"[\[(<{【][^\[\]()<>{}【】]{0,80}$")
_CLOSING_PATTERN = re.compile(r"[^\[\]()<>{}【】]{0,80}[\])>}】]")
_CLOCK_NUMBERS_PATTERN = re.compile(r"(\d{1,3}):(\d\d)|(?<![\d./-])(\d\d?)(?:\.|\s?h\s?)(\d\d)(?![\d.])")
_NUMERIC_DATE_PATTERN = re.compile(r"(\d{1,4})[./-] ?(\d\d?)[./-] ?(\d{1,4})")
_MAX_START_OFFSET = 120
_MAX_END_OFFSET = 200
_HALF_DAY_MINUTES = 12 * 60


class Timestamp(NamedTuple):
    """A line, split at its first timestamp: `prefix [inner_prefix time inner_suffix] suffix`.

    Args:
        prefix: The text before the timestamp and its brackets.
        inner_prefix: The text between the opening bracket and the timestamp.
        time: The timestamp, or the start of a range.
        end_time: The end of a range.
        inner_suffix: The text between the timestamp and the closing bracket.
        suffix: The text after the timestamp and its brackets.
        bracket: The opening bracket, or an empty string.
        has_date: Whether `time` includes a date.
        has_clock: Whether `time` includes a time of day or an offset.
    """

    prefix: str
    inner_prefix: str
    time: str
    end_time: str
    inner_suffix: str
    suffix: str
    bracket: str
    has_date: bool
    has_clock: bool

    @property
    def bracketed_time(self) -> str:
        """The time with the other words in its brackets, such as a weekday in an unknown language."""
        return " ".join(f"{self.inner_prefix}{self.time}{self.inner_suffix}".split())


def find_timestamp(line: str) -> Timestamp | None:
    """Split a normalized line, whose fields can be separated by tabs, at a timestamp near its start."""
    match = _NUMBER_PATTERN.search(line, 0, _MAX_END_OFFSET) and _TIMESTAMP_PATTERN.search(line, 0, _MAX_END_OFFSET)
    if not match or match.start() > _MAX_START_OFFSET:
        return None
    prefix, suffix = line[: match.start()], line[match.end() :]
    inner_prefix = inner_suffix = bracket = ""
    if (opening := _OPENING_PATTERN.search(prefix)) and (closing := _CLOSING_PATTERN.match(suffix)):
        prefix, bracket, inner_prefix = prefix[: opening.start()], opening[0][0], opening[0][1:]
        suffix, inner_suffix = suffix[closing.end() :], closing[0][:-1]
    time = (match["start"] or match[0]).replace("\t", " ")
    has_date, has_clock = not match["start"], not match["date"]
    return Timestamp(prefix, inner_prefix, time, match["end"] or "", inner_suffix, suffix, bracket, has_date, has_clock)


def remove_clock(time: str) -> str:
    """Return the date in the timestamp `time`."""
    return " ".join(_CLOCK_PATTERN.sub("", time).split())


def is_chronological(previous_time: str, time: str, next_time: str) -> bool:
    """Test whether `time` can lie between two others, in some date order and on a 12-hour clock.

    Args:
        previous_time: The earlier timestamp.
        time: The timestamp to test.
        next_time: The later timestamp.

    Returns:
        `False` only if the numbers of the timestamps contradict that order.
    """
    times = (previous_time, time, next_time)
    dates = [tuple(map(int, match.groups())) for match in map(_NUMERIC_DATE_PATTERN.search, times) if match]
    if len(dates) == len(times) and len(set(dates)) > 1:
        keys = ([[date[index] for index in order] for date in dates] for order in ((2, 1, 0), (2, 0, 1), (0, 1, 2)))
        return any(all(previous <= later for previous, later in itertools.pairwise(key)) for key in keys)
    clocks = [_CLOCK_NUMBERS_PATTERN.search(_NUMERIC_DATE_PATTERN.sub(" ", text)) for text in times]
    minutes = [60 * int(clock[1] or clock[3]) + int(clock[2] or clock[4]) for clock in clocks if clock]
    if len(minutes) < len(times):
        return True
    return (minutes[1] - minutes[0]) % _HALF_DAY_MINUTES <= (minutes[2] - minutes[0]) % _HALF_DAY_MINUTES
