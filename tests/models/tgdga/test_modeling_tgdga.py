import pytest
import torch
from torch.testing import assert_close
from transformers import AutoModel, AutoTokenizer

from modeling_tgdga.errors import InputError
from support import tiny_models


@pytest.fixture
def model(tgdga_directory):
    return AutoModel.from_pretrained(tgdga_directory)


@pytest.fixture
def encode_batch(tgdga_directory):
    tokenizer = AutoTokenizer.from_pretrained(tgdga_directory)
    return lambda *texts: tokenizer(
        texts, text_target=["Ana will call."] * len(texts), padding=True, return_tensors="pt"
    )


def test_coverage_loss_matches_equation(model, encode_batch):
    batch = encode_batch(tiny_models.DIALOGUES[0])
    output = model(**batch)
    attention = output.pointer_attentions[0]
    overlap = torch.minimum(attention, attention.cumsum(0) - attention).sum(-1)
    cross_entropy = torch.nn.functional.cross_entropy(output.logits[0], batch["labels"][0])
    assert overlap.sum() > 0.1
    assert_close(output.loss, cross_entropy + 0.2 * (overlap * output.copy_probabilities[0]).mean())


@pytest.mark.parametrize(
    ("switches", "uses_topics"),
    [
        ({"use_graph": False, "use_pointer": False}, False),
        ({"use_graph": False, "topic_in_attention": False, "topic_in_gate": False}, False),
        ({"use_graph": False, "topic_in_attention": False}, True),
        ({"use_graph": False, "topic_in_gate": False}, True),
        ({"use_pointer": False}, True),
    ],
)
def test_ablation_switches_determine_use_of_topic_ids(backbones, encode_batch, switches, uses_topics):
    model = tiny_models.randomize_added_layers(tiny_models.build_tgdga(backbones["bart"], **switches)[0])
    batch = encode_batch(tiny_models.DIALOGUES[2])
    logits = model(**batch).logits
    topic_ids = batch.pop("topic_ids")
    assert torch.equal(model(**batch, topic_ids=torch.zeros_like(topic_ids)).logits, logits) != uses_topics
    if uses_topics:
        with pytest.raises(InputError, match="Missing required inputs: topic_ids"):
            model(**batch)
    else:
        assert torch.equal(model(**batch).logits, logits)


def test_length_budget_affects_only_its_row(model, encode_batch):
    batch = encode_batch(*tiny_models.DIALOGUES[:2])
    length_budget = torch.tensor([0, 6])
    logits = model(**batch).logits
    budgeted_logits = model(**batch, length_budget=length_budget).logits
    assert torch.equal(logits[0], budgeted_logits[0])
    assert not torch.allclose(logits[1], budgeted_logits[1])

    labels = batch.pop("labels")
    output = model(encoder_outputs=model.get_encoder()(**batch), labels=labels, length_budget=length_budget)
    assert torch.equal(output.logits, budgeted_logits)


def test_encoder_covers_input_longer_than_window(model, encode_batch):
    long_dialogue = "\n".join(tiny_models.DIALOGUES * 3)
    batch = encode_batch(long_dialogue + "\nAna: pizza", long_dialogue + "\nAna: toner", tiny_models.DIALOGUES[1])
    assert batch["input_ids"].shape[1] > 2 * tiny_models.WINDOW
    logits = model(**batch).logits
    assert (logits[0] - logits[1]).abs().max() > 0.01
    assert_close(logits[2], model(**encode_batch(tiny_models.DIALOGUES[1])).logits[0], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("window_size", "expected_lengths"), [(None, [512, 88]), (700, [600]), (400, [400, 200])])
def test_window_size_overrides_t5_window(backbones, window_size, expected_lengths):
    model, tokenizer = tiny_models.build_tgdga(backbones["t5"], window_size=window_size)
    lengths = []
    model.backbone.get_encoder().register_forward_hook(lambda module, _, output: lengths.append(output[0].shape[1]))
    dialogue = "Ana: " + " ".join(f"pizza {number}" for number in range(400))
    model.get_encoder()(**tokenizer(dialogue, truncation=True, max_length=600, return_tensors="pt"))
    assert lengths == expected_lengths
