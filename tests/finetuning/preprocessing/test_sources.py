import gzip
import random
from collections import Counter

import pytest

from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.finetuning.preprocessing.dialogue import build_dialogue_examples
from modeling_tgdga.finetuning.preprocessing.sources import (
    compute_dataset_digest,
    read_located_examples,
    sample_examples,
)
from support import tiny_models

VALID_ROW = {"dialogue": "Ana: hi", "summary": "Ana says hi."}


def test_read_located_examples_skips_and_reports_invalid_row(tmp_path, caplog):
    path = tiny_models.write_rows(tmp_path / "rows.jsonl", [{"dialogue": "Ana: hi"}, VALID_ROW])
    (example,) = read_located_examples(DataSet(path), build_dialogue_examples)
    assert (example.summary, example.location) == ("Ana says hi.", f"{path}, line 2")
    assert f"{path}, line 1" in caplog.text


@pytest.mark.parametrize(("example_count", "expected_counts"), [(None, [1, 1, 1]), (2, [1, 1]), (7, [2, 2, 3])])
def test_sample_examples_repeats_evenly(example_count, expected_counts):
    assert sorted(Counter(sample_examples(list("abc"), example_count, random.Random(0))).values()) == expected_counts


def test_dataset_digest_depends_on_content_only(tmp_path):
    path = tiny_models.write_rows(tmp_path / "rows.jsonl", [VALID_ROW])
    (tmp_path / "copy.jsonl.gz").write_bytes(gzip.compress(path.read_bytes()))
    digest = compute_dataset_digest(DataSet(path))
    assert compute_dataset_digest(DataSet(tmp_path / "copy.jsonl.gz")) == digest
    tiny_models.write_rows(path, [VALID_ROW | {"dialogue": "Ana: ho"}])
    assert compute_dataset_digest(DataSet(path)) != digest
