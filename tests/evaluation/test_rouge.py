import evaluate
import pytest
from rouge_score.rouge_scorer import RougeScorer

from modeling_tgdga.errors import InputError
from modeling_tgdga.evaluation import ROUGE
from modeling_tgdga.evaluation.rouge import ROUGE_TYPES, score_rows


@pytest.fixture
def rouge():
    return evaluate.load(ROUGE, keep_in_memory=True)


def test_rouge_module_matches_derived_scores(rouge):
    # After stemming, the 4 words match 3 of the reference's 6 words, 1 of its 5 bigrams, and 2 words in order.
    scores = rouge.compute(predictions=["Tonight Ana walks dogs"], references=["Ana walked with the cat tonight"])
    assert [scores[name] for name in ROUGE_TYPES] == pytest.approx([60, 25, 40, 40])


@pytest.mark.parametrize(("options", "expected_score"), [({}, 50), ({"combine": "best"}, 100)])
def test_rouge_module_combines_references(rouge, options, expected_score):
    scores = rouge.compute(predictions=["red bus"], references=[["red bus", "blue car"]], **options)
    assert scores["rouge1"] == expected_score


def test_rouge_module_interval_matches_binomial_mean(rouge):
    scores = rouge.compute(predictions=["yes", "no"] * 200, references=["yes"] * 400)
    assert (scores["rouge1_low"], scores["rouge1_high"]) == pytest.approx((50 - 4.9, 50 + 4.9), abs=0.5)


def test_rouge_module_scores_non_latin_text(rouge):
    texts = ["Олег купит билеты.", "他明天买票。"]
    assert set(rouge.compute(predictions=texts, references=texts).values()) == {100}


@pytest.mark.parametrize(
    ("prediction", "reference", "expected_score"),
    [
        ("ОЛЕГ купит билеты.", "Олег продаст билеты", 200 / 3),
        ("Олег купит 2", "Анна продаст 2", 100 / 3),
        ("Олег обновит servers", "Олег обновит server", 100),
        ("他明天买票。", "她明天买票", 80),
        ("سيشتري التذاكر غدا", "سيشتري الخبز غدا", 200 / 3),
        ("वह टिकट खरीदेगा।", "वह टिकट खरीदेगी।", 200 / 3),
        ("ไปกัน", "ไปกัน", 100),
    ],
)
def test_score_rows_counts_tokens_of_any_script(prediction, reference, expected_score):
    assert score_rows([prediction], [reference], ["rouge1"]).item() == pytest.approx(expected_score)


def test_score_rows_equals_rouge_score_on_english():
    prediction = "Zoë's café opens at 9:30.\nŻaneta and 李明 are bringing the U.S. flags!"
    reference = "Zaneta brings flags to the cafe. Zoë opens it at 9.30 for 王芳 and the others."
    types = ["rouge1", "rouge2", "rougeL"]
    expected_scores = RougeScorer(types, use_stemmer=True).score(reference, prediction)
    assert score_rows([prediction], [reference], types)[0].tolist() == [
        100 * expected_scores[name].fmeasure for name in types
    ]


@pytest.mark.parametrize(
    ("first", "second", "separator"),
    [
        ("Ana buys bread.", "Ben cooks soup.", " "),
        ("ana buys bread", "ben cooks soup", "\n"),
        ("他买票。", "我做饭。", ""),
    ],
)
def test_score_rows_lsum_ignores_sentence_order(first, second, separator):
    scores = score_rows([first + separator + second], [second + separator + first], ["rougeL", "rougeLsum"])
    assert scores.tolist() == [[50, 100]]


def test_score_rows_rejects_unknown_reduction():
    with pytest.raises(InputError, match="got 'max'"):
        score_rows(["a"], ["a"], combine="max")
