import pytest

from modeling_tgdga.nlp.disfluencies import remove_disfluencies
from modeling_tgdga.schema.conversation import Turn


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Um , the {cough} ER is , uh , near UM , is n't it ? Uh-huh .", "the ER is, near UM, isn't it? Uh-huh."),
        ("we 're gon na use L_C_D _ on T_V_s , , .", "we're gonna use LCD on TVs."),
        ("A_B_TEST is .5", "A_B_TEST is .5"),
        ("Um , {laugh} .", ""),
    ],
)
def test_remove_disfluencies_keeps_only_content(text, expected):
    assert remove_disfluencies(Turn("Ana", text, "9:00")) == Turn("Ana", expected, "9:00")
