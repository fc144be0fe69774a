import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.files import join_fragments
from modeling_tgdga.readers.json_parsing import decode_json, split_json_array
from modeling_tgdga.readers.limits import MAX_JSON_DEPTH, MAX_JSON_VALUES

STRINGS = st.text('a"\\,[]{}\n', max_size=6)
VALUES = st.recursive(
    STRINGS | st.integers(), lambda values: st.lists(values) | st.dictionaries(STRINGS, values), max_leaves=6
)


def test_decode_json_rejects_too_many_values_before_decoding(measure_rejection_memory):
    text = '{"messages": [' + "{}," * MAX_JSON_VALUES + "{}]}"
    assert measure_rejection_memory(decode_json, text, "limit of 4,000,000 values") < 1


@pytest.mark.parametrize("depth", [MAX_JSON_DEPTH + 1, 100_000])
def test_decode_json_rejects_deep_nesting(depth):
    assert decode_json("[" * MAX_JSON_DEPTH + "]" * MAX_JSON_DEPTH)
    with pytest.raises(InputError, match="nested too deeply"):
        decode_json("[" * depth + "]" * depth)


@pytest.mark.parametrize("text", ["", "{", "{} {}", "3", f"[{'1' * 5000}]"], ids=range(5))
def test_decode_json_rejects_invalid_text(text):
    with pytest.raises(InputError, match="JSON"):
        decode_json(text)


@given(st.lists(VALUES, min_size=1, max_size=4), st.integers(1, 9))
def test_split_json_array_is_independent_of_chunk_size(values, chunk_size):
    text = f" {json.dumps(values, indent=1)}\n"
    chunks = [text[start : start + chunk_size] for start in range(0, len(text), chunk_size)]
    assert list(map(json.loads, join_fragments(split_json_array(chunks)))) == values


@pytest.mark.parametrize("text", ["[{}", '[{"a]', "[{}] [{}]"])
def test_split_json_array_rejects_malformed_array(text):
    with pytest.raises(InputError, match="not valid JSON"):
        list(split_json_array([text]))
