import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.record_kinds import is_dataset

CHATS = ["Ana: Tea?\nBen: Yes.", "Cleo: Late again.\nDev: No problem."]
ARTICLES = ["The ferry resumed service.", "The library opens on Sundays."]
MESSAGES = ["Can you lock up?", "Yes, at six."]
NAMES = ["Ana", "Ben"]


def build_records(**columns):
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


@pytest.mark.parametrize(
    ("records", "expected_result"),
    [
        (build_records(id=[1, 2], text=ARTICLES), True),
        (build_records(name=["Monday call", "Friday call"], transcript=CHATS), True),
        (build_records(name=NAMES, dialogue=["Ana: Hi", "Ben: Bye"]), True),
        (build_records(author=NAMES, title=["Ferry", "Library"], text=ARTICLES), True),
        (build_records(author=NAMES, article=ARTICLES), True),
        (build_records(user=NAMES, text=MESSAGES, summary=ARTICLES), True),
        (build_records(date=["2025-01-02", "2025-01-03"], text=ARTICLES), True),
        (build_records(id=[1, 2], name=NAMES, text=MESSAGES), False),
        (build_records(name=NAMES, dialogue=MESSAGES), False),
        (build_records(name=NAMES * 2, title=["CEO", "CTO"] * 2, text=MESSAGES * 2), False),
        (build_records(Teilnehmer=NAMES, text=MESSAGES), False),
        (build_records(id=[0, 1], start=[0, 2], end=[2, 4], text=ARTICLES), False),
        (build_records(width=[1, 2], height=[3, 4]), None),
    ],
)
def test_is_dataset_uses_names_and_values(records, expected_result):
    assert is_dataset(records) is expected_result


@pytest.mark.parametrize(
    "records",
    [
        build_records(brand=NAMES, text=ARTICLES),
        build_records(name=["Ferry news", "Library hours"], text=ARTICLES),
        build_records(id=[1, 2], name=NAMES, text=ARTICLES),
        build_records(user=NAMES, rating=[1, 5], text=MESSAGES),
    ],
)
def test_is_dataset_names_both_readings_of_ambiguous_rows(records):
    with pytest.raises(InputError, match=r"input_column to 'text'.*text_column to 'text'"):
        is_dataset(records)
