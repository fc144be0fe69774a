import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.selection import TurnSelection
from modeling_tgdga.schema.conversation import Conversation, Turn

DATED_TIMES = ["3/4/25, 9:05", "4/4/25, 23:59", "", "15/4/25, 8:00"]
AMBIGUOUS_TIMES = ["3/4/25, 9:05", "4/4/25, 9:05", "5/4/25, 9:05"]


def select_indices(times, **options):
    conversation = Conversation(Turn("Ida", str(index), time) for index, time in enumerate(times))
    return [int(turn.text) for turn in TurnSelection(**options).apply(conversation)]


@pytest.mark.parametrize(
    ("times", "options", "expected_indices"),
    [
        (DATED_TIMES, {"since": "2025-04-04"}, [1, 2, 3]),
        (DATED_TIMES, {"until": "2025-04-04"}, [0, 1, 2]),
        (DATED_TIMES, {"since": "2025-04-03 09:06", "until": "14 April 2025"}, [1, 2]),
        (AMBIGUOUS_TIMES, {"since": "2025-04-04"}, [1, 2]),
        (AMBIGUOUS_TIMES, {"since": "2025-04-05", "date_order": "mdy"}, [2]),
        (["9:05 AM", "2:30 PM", "2:31 PM"], {"until": "14:30"}, [0, 1]),
        (["09:59:59", "10:00:59", "10:01:00"], {"since": "10:00", "until": "10:00"}, [1]),
        (["00:00:04", "00:09:59", "00:10:00"], {"since": "10:00"}, [2]),
        (["0:04", "59:10", "1:02:00"], {"since": "1:00:00"}, [2]),
        (["2025-03-04T08:00:00Z", "2025-03-04T09:00:00Z"], {"since": "2025-03-04T10:00+01:00"}, [1]),
        (["Mar 3, 9:05 AM", "Mar 4, 9:05 AM"], {"since": "2025-03-04"}, [1]),
    ],
)
def test_selection_keeps_time_range(times, options, expected_indices):
    assert select_indices(times, **options) == expected_indices


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        (
            AMBIGUOUS_TIMES,
            {"until": "2025-04-03 08:00", "since": "2025-01-01"},
            "set date_order to one of 'dmy', 'mdy'",
        ),
        (DATED_TIMES, {"since": "3/4/25"}, "unambiguous date"),
        (DATED_TIMES, {"since": "9:00"}, "spans several days"),
        (DATED_TIMES, {"since": "2026-01-01"}, "runs from '3/4/25, 9:05' to '15/4/25, 8:00'"),
        (["9:05"], {"since": "2025-01-01"}, "the turns do not"),
        (["Yesterday at 9:05"], {"until": "2025-01-01"}, "not an absolute time"),
        ([""], {"until": "9:00"}, "until needs times"),
        ([""], {"speakers": {"Ole": "Ana"}}, "'Ole' is not a speaker; the speakers are 'Ida'"),
        ([""], {"speakers": {"Ida": " "}}, "needs a label and a name"),
    ],
)
def test_selection_rejects_inapplicable_options(times, options, message):
    with pytest.raises(InputError, match=message):
        select_indices(times, **options)


def test_selection_counts_removed_turns():
    conversation = Conversation([Turn("Ida", "a", "9:00"), Turn("Ida", "b", "9:30")]).attach_query("Why?")
    selected = TurnSelection(since="9:30").apply(conversation)
    assert (selected.query, selected.omitted_counts) == ("Why?", {"outside the time range": 1})


def test_selection_renames_speakers_and_mentioned_identifiers():
    conversation = Conversation([Turn("U1", "Will @U12 ask U1?"), Turn("U12", "Hi"), Turn("Will", "Will do.")])
    renamed = TurnSelection({"u1": "U12", "U12": "Ida", "Will": "Ole"}).apply(conversation)
    assert str(renamed) == "U12: Will @Ida ask U12?\nIda: Hi\nOle: Will do."
