import pytest
from transformers import AutoModel, AutoTokenizer

from support import tiny_models


@pytest.fixture(scope="module")
def initial_model_directory(backbones, tmp_path_factory):
    model_directory = tmp_path_factory.mktemp("initial-memsum")
    tiny_models.build_memsum(backbones["bart"])[0].save_pretrained(model_directory)
    return model_directory


@pytest.fixture
def model(initial_model_directory):
    return AutoModel.from_pretrained(initial_model_directory)


@pytest.fixture(scope="module")
def tokenizer(memsum_directory):
    return AutoTokenizer.from_pretrained(memsum_directory)


@pytest.fixture
def select_slots(model, tokenizer):
    """A function that runs the memory and the selection on one cluster."""

    def select_for_cluster(cluster, summary=None, **options):
        inputs = tokenizer(cluster, text_target=summary, return_tensors="pt")
        del inputs["attention_mask"]
        return model.get_encoder().select_slots(reference_ids=inputs.pop("labels", None), **inputs, **options)

    return select_for_cluster


@pytest.fixture
def decode_slots(tokenizer):
    """A function that returns the texts of the slots at some indices."""
    return lambda slots, slot_indices: [tokenizer.decode(slots.get_slot_tokens(index)) for index in slot_indices]
