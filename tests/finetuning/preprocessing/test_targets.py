import pytest

from modeling_tgdga.finetuning.preprocessing.targets import build_target_from_selection, filter_reference
from modeling_tgdga.readers.cluster import parse_cluster

COMMON_WORDS = {"the", "times", "however", "will", "post", "he", "it"}
CLUSTER = parse_cluster("The bridge will close, Brandt said. Engineers found cracks in both piers. Repairs are urgent.")


@pytest.mark.parametrize(
    ("reference", "expected_target"),
    [
        ("The bridge will close, the Times reports.", "The bridge will close."),
        ("The Daily Bugle reports that the bridge will close.", "The bridge will close."),
        ('Repairs are "urgent," per the AP.', 'Repairs are "urgent."'),
        ("The bridge will close, notes CNN; repairs are urgent.", "The bridge will close; repairs are urgent."),
        ("The bridge will close, according to Brandt.", "The bridge will close, according to Brandt."),
        ("The bridge will close. (A tunnel flooded too.) Click for more.", "The bridge will close."),
        ("Engineers found 14 cracks in the piers.", "Engineers found cracks in both piers."),
        ("The cracked pier is closing.", "The cracked pier is closing."),
        ("Commuters everywhere despair loudly.", ""),
    ],
)
def test_filter_reference_retains_only_supported_content(reference, expected_target):
    assert filter_reference(reference, CLUSTER, COMMON_WORDS) == expected_target


def test_selection_target_uses_paraphrases_and_fits_limit():
    passages = [
        "Bridge to close",
        "HARWICK (AP) - The old bridge will close for repairs.",
        "Engineers working for the council found cracks in both piers.",
        "The weather stays dry.",
        "Drivers must use the bypass until the repairs are over.",
    ]
    summary = "Council engineers found cracks in the piers, the Times reports. The bridge needs repairs."

    def build_target(max_word_count):
        return build_target_from_selection(passages, summary, {"the"}, lambda text: len(text.split()), max_word_count)

    assert build_target(20) == "The old bridge will close for repairs. Council engineers found cracks in the piers."
    assert build_target(50) == f"{build_target(20)} {passages[-1]}"
