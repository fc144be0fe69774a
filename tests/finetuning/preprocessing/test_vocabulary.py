import pytest

from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.finetuning.preprocessing.vocabulary import iterate_vocabulary_texts
from support import tiny_models


def collect_vocabulary_texts(directory, rows):
    return set(iterate_vocabulary_texts([DataSet(tiny_models.write_rows(directory / "rows.jsonl", rows))]))


@pytest.mark.parametrize(("row_count", "expected_texts"), [(19, set()), (20, {" Ana: I'll send invoice", " Sent"})])
def test_vocabulary_requires_twenty_distinct_inputs(tmp_path, row_count, expected_texts):
    rows = [{"dialogue": f"Ana: I'll send invoice {number}", "summary": "Sent"} for number in range(row_count)]
    assert collect_vocabulary_texts(tmp_path, rows) == expected_texts


def test_vocabulary_counts_documents_with_several_queries_once(tmp_path):
    rows = [
        {"documents": ["Vandersloot left."], "query": f"Item {number}?", "summary": "Gone."} for number in range(30)
    ]
    assert collect_vocabulary_texts(tmp_path, rows) == set()
