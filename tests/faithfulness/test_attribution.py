import pytest

from modeling_tgdga.faithfulness.attribution import PassageIndex

PASSAGES = ["apples", "pears", "plums, I suppose", "figs", "dates", "apples"]
SPEAKERS = ["Ana", "Ben", "Ana", "Ben", "Ana", "Ben"]


@pytest.mark.parametrize(
    ("sentence", "expected_indices"),
    [
        ("Apples, pears, plums, figs and dates.", [1, 2, 3]),
        ("Ben wants an apple.", [5]),
        ("Ana is hungry.", [2]),
        ("It rains.", []),
    ],
    ids=["at_most_three", "speaker_breaks_tie", "longest_passage_of_speaker", "no_match"],
)
def test_find_sources_with_speakers(sentence, expected_indices):
    assert PassageIndex(PASSAGES, SPEAKERS).find_sources(sentence) == expected_indices


def test_find_sources_skips_redundant_passages():
    index = PassageIndex(["The bridge closes.", "The bridge closes in March for repairs.", "Ferries will run."])
    assert index.find_sources("The bridge closes for repairs, and ferries run.") == [1, 2]
