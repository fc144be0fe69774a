import datetime

import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.dates import list_date_orders, parse_moment


@pytest.mark.parametrize(
    "text",
    [
        *(
            "2025-03-04T21:05:00.5Z",
            "4/3/25, 9:05\u202fp.m.",
            "04.03.2025 21.05",
            "21:05, 4-3-2025",
            "2025/3/4(Tue) 21:05",
        ),
        *("Tuesday, March 4th, 2025 9:05 PM", "Tue, 4 Mar 2025 21:05:00 +0100", "04-Mar-25 09:05 PM"),
        *("Tue Mar 4 21:05:00 2025", "mar. 4 mars 2025 à 21:05", "4. März 2025 um 21:05", "2025年3月4日 21:05"),
    ],
)
def test_parse_moment_reads_common_spellings(text):
    assert parse_moment(text, "dmy")[:2] == (datetime.date(2025, 3, 4), 21 * 3600 + 5 * 60)


@pytest.mark.parametrize("text", ["1:12", "00:01:12.500", "0:1:12.0", "1 minute 12 seconds", "72.4"])
def test_parse_moment_reads_elapsed_time(text):
    assert parse_moment(text, "dmy", is_elapsed=True)[:2] == (None, 72)


@pytest.mark.parametrize("text", ["", "soon", "Yesterday at 9:05", "31/2/25", "4/3/25 25:61"])
def test_parse_moment_rejects_other_text(text):
    assert parse_moment(text, "dmy") is None


@pytest.mark.parametrize(
    ("times", "expected_orders"),
    [
        (["3/4/25", "3/5/25"], ["dmy", "mdy"]),
        (["3/4/25", "13/4/25"], ["dmy"]),
        (["3/4/25", "3/14/25"], ["mdy"]),
        (["11/3/25", "2/4/25"], ["dmy"]),
        (["3.4.25"], ["dmy"]),
        (["2025-03-04", "9:05"], ["ymd"]),
    ],
)
def test_list_date_orders_uses_all_dates(times, expected_orders):
    assert list_date_orders([times]) == expected_orders


def test_list_date_orders_rejects_contradicting_order():
    with pytest.raises(InputError, match="not all valid in the order mdy"):
        list_date_orders([["13/4/25"]], "mdy")
