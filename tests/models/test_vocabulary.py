import pytest
from transformers import AutoTokenizer

from modeling_tgdga.models.vocabulary import find_common_words, get_token_texts


@pytest.mark.parametrize("backbone_name", ["bart", "t5"])
def test_token_texts_concatenate_to_encoded_text(backbones, backbone_name):
    tokenizer = AutoTokenizer.from_pretrained(backbones[backbone_name])
    token_texts = get_token_texts(tokenizer)
    assert "".join(token_texts[token_id] for token_id in tokenizer.encode(" The train left.")) == " The train left."


def test_common_words_exclude_words_that_are_usually_capitalized():
    token_texts = ["", " Paris", " the", "ing", " The", " train", " 7", " paris"]
    assert find_common_words(token_texts) == {"the", "train"}
