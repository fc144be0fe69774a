import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.cluster import parse_cluster
from modeling_tgdga.readers.triples import parse_triple, read_triples


@pytest.mark.parametrize(
    ("triple", "is_related"),
    [
        (("The Old_Mill bridge", "cost", "2 million"), True),
        (("Kestrel Works", "will repair", "Old Mill Bridge"), True),
        (("Ines Varga", "heads", "the council"), True),
        (("Ferry", "costs", "nothing"), True),
        (("Tower Bridge", "opened in", "1894"), False),
        (("Lake Vanda", "is", "closed"), False),
        (("Kestrel Works", "is based in", "Harwick"), True),
        (("Tom Reed", "writes for", "the Times"), False),
        (("High Court", "sits in", "Leeds"), False),
    ],
)
def test_parse_cluster_keeps_only_related_triples(triple, is_related):
    text = "The Old Mill Bridge is closed, said Varga. Ferries run instead. HARWICK needs time, said the Court."
    cluster = parse_cluster({"documents": [text], "triples": [triple]})
    assert (len(cluster.triples), cluster.unrelated_triple_count) == (is_related, not is_related)


def test_parse_cluster_relates_triples_to_query():
    cluster = parse_cluster({"documents": "It rained.", "query": "Which tram?", "triples": [("Trams", "are", "free")]})
    assert cluster.triples == ("Trams are free.",)


def test_parse_triple_normalizes_parts():
    assert str(parse_triple([" Ana’s  shop", "located_in", "Oslo."], 1)) == "Ana's shop located in Oslo."


def test_parse_triple_rejects_long_triple():
    with pytest.raises(InputError, match="Triple 3 is longer than 500"):
        parse_triple(["Ana", "said", "word " * 100], 3)


@pytest.mark.parametrize(
    "text", ["Oslo\tis in\tNorway\n\n", "Object\tid\tSubject\tPredicate\nNorway\t1\tOslo\tis in\n"]
)
def test_read_triples_accepts_optional_header(tmp_path, text):
    (tmp_path / "facts.tsv").write_text(text)
    assert read_triples(tmp_path / "facts.tsv") == [["Oslo", "is in", "Norway"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [("a\tb\tc\na\tb\n", "line 2"), ("\n", "no triples"), ("a" * 200_000, "line 1")],
    ids=["two-fields", "empty", "long-field"],
)
def test_read_triples_rejects_invalid_file(tmp_path, text, message):
    (tmp_path / "facts.tsv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_triples(tmp_path / "facts.tsv")
