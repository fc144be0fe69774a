import random

from modeling_tgdga.finetuning.augmentation.cluster import FACT_PATTERN, ClusterAugmentation
from modeling_tgdga.finetuning.examples import ClusterExample
from modeling_tgdga.readers.cluster import parse_cluster

BRIDGE = ClusterExample(
    parse_cluster(["The bridge will close. Engineers found cracks.", "Mayor Brandt hired a firm from Leeds."]),
    "The bridge will close. Engineers found cracks. Mayor Brandt hired a firm from Leeds.",
)
FERRY = ClusterExample(parse_cluster(["The ferry is back.", "It sails daily."]), "Captain Ross will sail to Oban.")


def augment_bridge_examples(**probabilities):
    return ClusterAugmentation(**probabilities).augment_examples([BRIDGE, FERRY] * 10, random.Random(0))[::2]


def test_query_contains_keywords_of_reduced_summary():
    for example in augment_bridge_examples(queries=1):
        assert example.summary in BRIDGE.summary
        assert example.cluster.query.rstrip("?").split()[-1] in example.summary


def test_shortened_summary_is_prefix_without_natural_length():
    examples = augment_bridge_examples(shortened=1)
    assert all(BRIDGE.summary.startswith(example.summary) and not example.natural_length for example in examples)
    assert len({example.summary for example in examples}) > 1


def test_fact_moves_from_documents_to_triples():
    examples = augment_bridge_examples(triples=1)
    assert all(example.cluster.documents == BRIDGE.cluster.documents[1:] for example in examples)
    assert {triple for example in examples for triple in example.cluster.triples} == {
        "Mayor Brandt hired a firm from Leeds.",
        "Captain Ross will sail to Oban.",
    }


def test_distractor_comes_from_another_example():
    assert all(example.cluster.documents[2][0] in str(FERRY.cluster) for example in augment_bridge_examples(strays=1))


def test_fact_pattern_bounds_name_length():
    assert len(FACT_PATTERN.search("Name " * 1000 + "moved to Oban")["subject"].split()) == 12
