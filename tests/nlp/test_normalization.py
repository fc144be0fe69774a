import pytest

from modeling_tgdga.errors import InputError
from modeling_tgdga.nlp.normalization import normalize_for_model, normalize_text


def test_normalize_text_composes_accents_and_removes_invisible_marks():
    assert normalize_text("\ufeff Zoe\u0308\u200b:\u00a0\x1b[32m“hi”\x1b[0m\r\n there ") == "Zoë: “hi” there"


def test_normalize_text_rejects_unpaired_surrogate():
    with pytest.raises(InputError, match=r"U\+D83D at index 6"):
        normalize_text("great \ud83d")


def test_normalize_for_model_straightens_quotes():
    assert normalize_for_model("“It’s  late”") == '"It\'s late"'
