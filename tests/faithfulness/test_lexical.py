import pytest

from modeling_tgdga.faithfulness.lexical import LexicalSupportChecker

COMMON_WORDS = {"the", "times", "however", "will", "post", "he", "it"}
SOURCE = "mike paid 25,000 euros, 3 times. Żaneta met Will in PARIS at 10:30."


@pytest.mark.parametrize(
    ("summary", "expected_terms"),
    [
        ("However, Mike paid 25000 euros three times in Paris. He met Will and Żaneta at 10:30.", []),
        ("He paid 25 euros four times.", ["25", "four"]),
        ("It is paid, the Times reports.", ["Times"]),
        ("Reuters says Mr. Post and I met Zaneta.", ["Reuters", "Mr", "Post", "Zaneta"]),
    ],
)
def test_find_unsupported_terms_in_exact_mode(summary, expected_terms):
    assert LexicalSupportChecker(SOURCE, COMMON_WORDS).find_unsupported_terms(summary) == expected_terms


@pytest.mark.parametrize(
    ("summary", "expected_terms"),
    [
        ("Today Katie booked 2 seats for Monday at 7.", []),
        ("Kate and Omar booked 3 seats.", ["Omar", "3"]),
    ],
)
def test_find_unsupported_terms_in_prefix_mode(summary, expected_terms):
    checker = LexicalSupportChecker("kate: two seats on Mon at 07:00", match_mode="prefix")
    assert checker.find_unsupported_terms(summary) == expected_terms


@pytest.mark.parametrize(("match_mode", "expected"), [("exact", False), ("prefix", True)])
def test_supports_term_matches_nickname_only_in_prefix_mode(match_mode, expected):
    assert LexicalSupportChecker("Kate called.", match_mode=match_mode).supports_term("Katrina") is expected


@pytest.mark.parametrize(("prefix", "expected"), [("Par", True), ("25", True), ("Parisa", False), ("Tim", False)])
def test_supports_prefix_requires_supported_completion(prefix, expected):
    assert LexicalSupportChecker(SOURCE, COMMON_WORDS).supports_prefix(prefix) is expected
