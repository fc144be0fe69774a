import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.nlp import language
from modeling_tgdga.nlp.language import check_language, detect_corpus_languages

ENGLISH_TEXT = "Could you book the small room for Thursday?\nYes, I will do it after lunch and send you the code."
GERMAN_TEXT = "Kannst du den Raum für Donnerstag buchen?\nJa, das mache ich nach dem Essen."
RUSSIAN_TEXT = "Ты забронировал комнату на четверг?\nДа, сделаю это после обеда."


@pytest.mark.parametrize(
    ("text", "language_name"),
    [
        ("متى يبدأ الاجتماع؟\nفي الساعة الثالثة بعد الظهر.", "Arabic"),
        ("Купишь хлеб?\nДа, после работы.", "Russian"),
        ("明天几点开会？\n下午三点。", "Chinese"),
        ("明天的 meeting 改到三点，请 update 一下 calendar\nOK，我马上发 email 给大家", "Chinese"),
        ("明日の会議は何時ですか？\n三時です。", "Japanese"),
        ("कल बच्चों को ले आओगे?\nनहीं, मेरी मीटिंग है।", "Hindi"),
        ("Θα έρθεις απόψε;\nΝαι, στις οκτώ.", "Modern Greek"),
        ("vienes hoy?\nsi, llego a las 8\nvale, te espero", "Spanish"),
        ("Tu viens ce soir ?\nOui, vers huit heures.", "French"),
        ("Vieni stasera?\nSì, arrivo alle otto e porto il vino.", "Italian"),
        ("Kom je vanavond?\nJa, ik ben er om acht uur.", "Dutch"),
        ("Hast du den Pull Request schon gemerged?\nNein, der Build ist rot.", "German"),
        (f"{GERMAN_TEXT}\nThank you very much.\nGern geschehen, wir sehen uns dann morgen früh.", "German"),
        (GERMAN_TEXT.upper(), "German"),
    ],
)
def test_check_language_rejects_foreign_text(text, language_name):
    with pytest.raises(InputError, match=rf"is in {language_name} \(\w\w\), but .* only English \(en\)"):
        check_language(text, ["en"])


@pytest.mark.parametrize(
    "text",
    [
        ENGLISH_TEXT,
        "Invite Grzegorz Brzęczyszczykiewicz, Małgorzata Wiśniewska and Przemysław Kołodziejczyk.\nok will do",
        "Who is coming?\nJosé García, María Fernández, Juan Rodríguez and Lucía Pérez.",
        "Who is coming?\nАлександр Петров, Наталья Смирнова and 王小明.",
        "Ask محمد عبد الرحمن about lunch\nok",
        "What did she write?\nJe ne pourrai pas venir demain parce que je suis malade.\nSo she is sick.",
        "The sign says 本店今日休息，明天上午九点正常营业。\nIt is closed today.",
        'He wrote "Ich kann morgen leider nicht kommen, weil ich krank bin".\nThen we postpone.',
        "what do you want?\nspaghetti carbonara, tiramisu, cappuccino\nok",
        "haha\nhehe\nXOXO",
        "u comin 2nite?\nya lol omw\nk cya",
        "kubectl get pods -n prod\nnpm ERR! ELIFECYCLE errno 1",
        "https://example.org/politique/le-gouvernement-annonce-une-reforme-des-retraites.html\nwow",
        "12:30?\n13:00 👍👍👍",
        "",
    ],
)
def test_check_language_accepts_english_and_undetermined_text(text):
    assert check_language(text, ["en"]) is None


@pytest.mark.parametrize("languages", [None, [], ["ru"], ["en", "ru"], ["en", "tlh"]])
def test_check_language_accepts_declared_or_unchecked_language(languages):
    assert check_language(RUSSIAN_TEXT, languages) is None


def test_check_language_rejects_english_for_german_model():
    with pytest.raises(InputError, match=r"is in English \(en\), but .* only German \(de\)"):
        check_language(ENGLISH_TEXT, ["de"])


def test_check_language_samples_entire_long_text(monkeypatch):
    classified_lengths = []
    classify_text = language._classify_text

    def record_length(text, languages):
        classified_lengths.append(len(text))
        return classify_text(text, languages)

    monkeypatch.setattr(language, "_classify_text", record_length)
    with pytest.raises(InputError, match="Russian"):
        check_language("\n".join([ENGLISH_TEXT] * 200 + [RUSSIAN_TEXT] * 50_000), ["en"])
    assert 0 < sum(classified_lengths) < 20_000


@pytest.mark.parametrize(
    ("texts", "expected_languages"),
    [
        ([ENGLISH_TEXT] * 5, ["en"]),
        ([ENGLISH_TEXT] * 3 + [GERMAN_TEXT] * 7, ["de", "en"]),
        ([ENGLISH_TEXT] * 200 + [RUSSIAN_TEXT], ["en"]),
        (["12:30", "13:00"], []),
        ([], []),
    ],
)
def test_detect_corpus_languages_lists_frequent_languages(texts, expected_languages):
    assert detect_corpus_languages(iter(texts)) == expected_languages
