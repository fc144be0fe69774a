from dataclasses import dataclass, replace

import pytest
from transformers import pipeline

from modeling_tgdga.summarization.strategies import registry
from modeling_tgdga.summarization.strategies.base import Strategy
from modeling_tgdga.summarization.strategies.conversation import build_conversation_request
from support import tiny_models

CHAT = tiny_models.DIALOGUES[0]
BUDGETS = {"topic": 4, "decision": 16, "task": 64}


@dataclass
class FieldStrategy(Strategy):
    """Generates one field per length budget, for a model whose config has `use_fields`."""

    source: object
    requests: list

    @classmethod
    def from_source(cls, source, context):
        if not getattr(context.config, "use_fields", False):
            return None
        request = build_conversation_request(source, context)
        return cls(source, [replace(request, length_budget=budget) for budget in BUDGETS.values()])

    def assemble_result(self, rounds):
        return {"summary_text": "", "truncated": False, **dict(zip(BUDGETS, rounds[0], strict=True))}


@pytest.fixture
def summarizer(tgdga_directory):
    return pipeline("summarization", model=tgdga_directory, name_guard=False, quantize=False, num_beams=1)


def test_registered_strategy_receives_one_generation_per_request(summarizer, monkeypatch):
    monkeypatch.setattr(registry, "STRATEGIES", [FieldStrategy, *registry.STRATEGIES])
    assert "topic" not in summarizer(CHAT)[0]
    summarizer.model.config.use_fields = True
    result, _ = summarizer([CHAT, tiny_models.DIALOGUES[1]], max_new_tokens=5, min_new_tokens=5)
    inputs = summarizer.tokenizer(CHAT, return_tensors="pt").to(summarizer.device)
    for name, budget in BUDGETS.items():
        (expected_ids,) = summarizer.model.generate(
            **inputs,
            length_budget=inputs["input_ids"].new_tensor([budget]),
            max_new_tokens=5,
            min_new_tokens=5,
            num_beams=1,
        )
        assert result[name].token_ids.tolist() == expected_ids.tolist()
        assert result[name].length_budget == budget


def test_select_strategy_rejects_unhandled_input(summarizer, monkeypatch):
    monkeypatch.setattr(registry, "STRATEGIES", [FieldStrategy])
    with pytest.raises(TypeError, match="Conversation with a tgdga model"):
        summarizer(CHAT)
