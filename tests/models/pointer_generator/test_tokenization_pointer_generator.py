import pytest

from modeling_tgdga import PointerGeneratorTokenizer, TGDGATokenizer
from support import tiny_models


@pytest.fixture
def tokenizer(backbones):
    return PointerGeneratorTokenizer.from_backbone(backbones["bart"])


def test_conversation_has_tgdga_tokens_without_structure_ids(tokenizer, backbones):
    tgdga_inputs = TGDGATokenizer.from_backbone(backbones["bart"])(tiny_models.DIALOGUES)
    assert not isinstance(tokenizer, TGDGATokenizer)
    assert dict(tokenizer(tiny_models.DIALOGUES)) == {
        name: tgdga_inputs[name] for name in ("input_ids", "attention_mask")
    }


def test_cluster_documents_are_concatenated_in_input_order(tokenizer):
    input_ids = tokenizer({"documents": ["Two. Three.", "One."]})["input_ids"]
    assert tokenizer.decode(input_ids, skip_special_tokens=True) == "Two. Three.\n One."
