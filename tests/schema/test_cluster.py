import copy

from modeling_tgdga.schema.cluster import Cluster, Sentence, Triple, convert_cluster_to_turns


def test_sentence_compares_as_text_and_copies_offsets():
    sentence = copy.deepcopy(Sentence("It rained.", 4, 14))
    assert sentence == Sentence("It rained.") == "It rained."
    assert (sentence.start, sentence.end) == (4, 14)


def test_triple_formats_with_one_final_period():
    assert str(Triple("Ana", "works at", "Acme Inc.")) == "Ana works at Acme Inc."
    assert str(Triple("Oslo", "is in", "Norway")) == "Oslo is in Norway."


def test_convert_cluster_to_turns_restores_input_order():
    cluster = Cluster(((Sentence("A."), Sentence("B.")), (Sentence("C."),)), document_numbers=(3, 1))
    assert str(convert_cluster_to_turns(cluster)) == "C.\nA. B."
