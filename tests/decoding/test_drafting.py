from itertools import islice

from modeling_tgdga.decoding.drafting import Drafter, plan_drafts

START = 0


def get_draft(drafter, token_ids):
    return [token.token_id for token in islice(drafter.iterate_tokens(token_ids), 3)]


def test_drafter_continues_longest_match_in_source():
    drafter = Drafter([7, 5, 20, 21, 8, 5, 30, 31, 32])
    assert get_draft(drafter, [START]) == []
    assert get_draft(drafter, [START, 8, 5]) == [30, 31, 32]


def test_drafter_continues_examples_and_earlier_output():
    drafter = Drafter([9], examples=((START, 40, 41),))
    assert get_draft(drafter, [START]) == [40, 41]
    assert get_draft(drafter, [START, 50, 51, 52, 50]) == [51, 52, 50]


def test_plan_drafts_keeps_only_likely_tokens_in_large_batch():
    examples = ((START, 10, 11), (START, 10, 12)) * 3
    assert plan_drafts([Drafter([9], examples)], [[START]], 99) == [[10, 11]]
    assert plan_drafts([Drafter([9], examples) for _ in range(12)], [[START]] * 12, 99) == [[10]] * 12


def test_plan_drafts_respects_max_length():
    assert plan_drafts([Drafter([5, 6, 7, 8, 9])], [[START, 5]], 4) == [[6, 7]]
