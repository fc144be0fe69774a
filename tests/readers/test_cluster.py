import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.cluster import parse_cluster
from modeling_tgdga.readers.limits import MAX_CLUSTER_CHARACTERS


@given(st.lists(st.text('aB.?" \n-:1é', max_size=40), min_size=1, max_size=5), st.randoms())
def test_parse_cluster_ignores_order_duplicates_and_blank_documents(documents, rng):
    documents.append("One real sentence.")
    shuffled_documents = [*documents, rng.choice(documents), "", " \r\n"]
    rng.shuffle(shuffled_documents)
    expected_cluster = parse_cluster({"documents": documents})
    assert parse_cluster(shuffled_documents) == parse_cluster(" ||||| ".join(documents)) == expected_cluster


def test_parse_cluster_offsets_refer_to_first_duplicate():
    cluster = parse_cluster(["Snow fell.", "  It rained.", "It rained."])
    assert (cluster.documents, cluster.document_numbers) == ((("It rained.",), ("Snow fell.",)), (2, 1))
    assert (cluster.documents[0][0].start, cluster.documents[0][0].end) == (2, 12)


def test_parse_cluster_returns_parsed_input_unchanged():
    cluster = parse_cluster("It rained.")
    assert parse_cluster(cluster) is cluster


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({"documents": []}, "empty"),
        (" ||||| ...", "empty"),
        ({"documents": ["Text.", None]}, "write it as"),
        ({"docs": ["Text."]}, "write it as"),
        ({"documents": "Text.", "query": 3}, "query"),
        ({"documents": "Text.", "triples": ["a", "b", "c"]}, "Triple 1"),
        ({"documents": "Text.", "triples": 5}, "Triple 1"),
        (["x" * (MAX_CLUSTER_CHARACTERS // 2 + 1)] * 2, "limit"),
    ],
    ids=range(8),
)
def test_parse_cluster_rejects_invalid_input(value, message):
    with pytest.raises(InputError, match=message):
        parse_cluster(value)
