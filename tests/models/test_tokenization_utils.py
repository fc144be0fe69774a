import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from modeling_tgdga import MemSumTokenizer, PointerGeneratorTokenizer, TGDGATokenizer
from modeling_tgdga.errors import InputError
from support import tiny_models


@pytest.fixture(
    scope="module",
    params=[
        (TGDGATokenizer, "bart"),
        (TGDGATokenizer, "t5"),
        (MemSumTokenizer, "bart"),
        (PointerGeneratorTokenizer, "t5"),
    ],
    ids=["tgdga-bart", "tgdga-t5", "memsum-bart", "pointer-generator-t5"],
)
def tokenizer(request, backbones):
    tokenizer_class, backbone_name = request.param
    return tokenizer_class.from_backbone(backbones[backbone_name])


@pytest.mark.parametrize(
    "options",
    [{"padding": True}, {"padding": "max_length", "max_length": 120}, {"padding": True, "padding_side": "left"}],
)
def test_pad_equals_padding_during_encoding(tokenizer, options):
    padded = tokenizer.pad([tokenizer(text) for text in tiny_models.DIALOGUES], **options)
    assert dict(padded) == dict(tokenizer(tiny_models.DIALOGUES, **options))


def test_truncation_applies_to_structure_ids(tokenizer):
    encoded = tokenizer(tiny_models.DIALOGUES[2], truncation=True, max_length=12, return_tensors="pt")
    assert {name: ids.shape for name, ids in encoded.items()} == dict.fromkeys(tokenizer.model_input_names, (1, 12))


def test_decode_inverts_target_encoding_and_skips_trainer_padding(tokenizer):
    labels = tokenizer(text_target="Ana will call Ben.")["input_ids"]
    assert tokenizer.decode(labels, skip_special_tokens=True) == "Ana will call Ben."
    predictions = torch.tensor([[*labels, -100]]).numpy()
    assert tokenizer.batch_decode(predictions, skip_special_tokens=True) == ["Ana will call Ben."]


@given(
    st.lists(st.sampled_from(["</s>", "<s>", "<pad>", "<unk>", " ", "a", "Ben: ", "<", ">"]), max_size=8).map("".join)
)
def test_literal_special_tokens_stay_text(tokenizer, message):
    def find_special_ids(text):
        encoded = tokenizer(f"Ana: hi {text}", text_target=f"hi {text}")
        special_ids = set(tokenizer.all_special_ids)
        return [token_id for token_id in encoded["input_ids"] + encoded["labels"] if token_id in special_ids]

    assert find_special_ids(message) == find_special_ids("")


def test_tokenizer_rejects_pairs_and_split_words(tokenizer):
    with pytest.raises(InputError, match="does not support `text_pair`"):
        tokenizer("Ana: hi", "Who?")
    with pytest.raises(InputError, match="is_split_into_words"):
        tokenizer(["Ana:", "hi"], is_split_into_words=True)
