import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.query import parse_query


@pytest.mark.parametrize(("query", "expected"), [(None, ""), (" ? ", ""), (" Who’s\n in\u200b? ", "Who's in?")])
def test_parse_query_normalizes_text(query, expected):
    assert parse_query(query) == expected


@pytest.mark.parametrize("query", [7, ["Who?"], "a" * 501, "Who\ud800"], ids=["int", "list", "long", "surrogate"])
def test_parse_query_rejects_invalid_value(query):
    with pytest.raises(InputError):
        parse_query(query)
