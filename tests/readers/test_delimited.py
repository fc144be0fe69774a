import csv
import io
import itertools
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers import delimited
from modeling_tgdga.readers.delimited import Header, find_header, iterate_records


def read_records(text, delimiter=",", strict=True):
    return list(iterate_records(io.StringIO(text), delimiter, strict))


def test_find_header_skips_title_and_detects_delimiter():
    lines = ["Chats, week 3\n", 'ID;"Full_Text";size, kB\n']
    assert find_header(lines, ",;", lambda names: "id" in names) == Header(1, ";", ["id", "full text", "size, kb"])
    assert find_header(lines, ",;", lambda names: "summary" in names) is None


@given(st.lists(st.lists(st.text('a,"\n\\ ', max_size=6), min_size=2, max_size=3), max_size=4))
def test_iterate_records_inverts_csv_writer(rows):
    file = io.StringIO()
    csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(rows)
    assert read_records(file.getvalue()) == rows


@pytest.mark.parametrize(
    ("invalid_text", "location"),
    [
        ('2,"say "hi" now\nx,y"\n', "lines 2 to 3"),
        ('2,"caf\udce9\nx,y"\n', "line 2"),
        ('2,"Ana: hi\nBen: so, yes\n', "lines 2 to 3"),
        ('2,"open\n', "line 2"),
    ],
    ids=["inner-quotes", "encoding", "unclosed-multiline", "unclosed"],
)
@pytest.mark.parametrize(("last_line", "last_cell"), [("3,c", "c"), ('3,"c\nd"', "c\nd"), ('3,a 6"', 'a 6"')])
def test_iterate_records_resumes_after_invalid_record(invalid_text, location, last_line, last_cell):
    first_record, error, last_record = read_records(f"1,a\n{invalid_text}{last_line}")
    assert (first_record, last_record) == (["1", "a"], ["3", last_cell])
    assert location in str(error)


def test_iterate_records_reads_stray_quotes_as_text_if_not_strict():
    text = 'a\t"one\nb\t"two" too\nc\t"x ""y"""\nd\t"x \\"y\\""'
    assert read_records(text, "\t", strict=False) == [["a", '"one'], ["b", '"two" too'], ["c", 'x "y"'], ["d", 'x "y"']]


def test_iterate_records_bounds_memory_for_oversized_line(monkeypatch):
    monkeypatch.setattr(delimited, "MAX_SERIALIZED_CHARACTERS", 10_000)
    fragments = itertools.chain(['1,"'], ("a" * size for size in [1000] * 5000), ["\n", "2,b"])
    tracemalloc.start()
    error, record = iterate_records(fragments, ",")
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (isinstance(error, InputError), record) == (True, ["2", "b"])
    assert peak_bytes < 1_000_000


def test_iterate_records_rejects_quadratic_recovery():
    with pytest.raises(InputError, match="too many unclosed quotes"):
        read_records('x",y,"\n' * 1000, strict=False)
