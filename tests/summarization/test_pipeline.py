from queue import Queue

import pytest
import torch
from datasets import Dataset
from peft import LoraConfig, get_peft_model
from transformers import AutoModel, AutoTokenizer, pipeline
from transformers.pipelines.pt_utils import KeyDataset

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.conversation import parse_conversation
from modeling_tgdga.summarization import pipeline as pipeline_module
from support import tiny_models
from support.scripted_minutes import CHAT as MINUTES_CHAT
from support.scripted_minutes import build_minutes_pipeline
from support.scripted_pipeline import build_scripted_pipeline, build_sequence_pipeline

CHAT = tiny_models.DIALOGUES[0]


@pytest.fixture(scope="module")
def tgdga_summarizer(tgdga_directory):
    return pipeline("summarization", model=tgdga_directory, name_guard=False, quantize=False)


@pytest.fixture(scope="module", params=["tgdga", "bart", "t5"])
def summarizer(request, tgdga_directory, backbones):
    return pipeline("summarization", model=backbones.get(request.param, tgdga_directory), max_length=8)


def generate_reference(summarizer, text, **options):
    inputs = summarizer.tokenizer(text, return_tensors="pt").to(summarizer.device)
    token_ids = summarizer.model.generate(**inputs, **options)
    return summarizer.tokenizer.decode(token_ids[0], skip_special_tokens=True).strip()


def get_unmarked_text(results):
    (result,) = results
    return result["summary_text"].removesuffix("…")


def test_call_matches_generate(tgdga_summarizer):
    default_text = generate_reference(tgdga_summarizer, CHAT)
    assert get_unmarked_text(tgdga_summarizer(CHAT)) == default_text
    options = {"max_length": 6, "min_length": 6, "num_beams": 1, "do_sample": False}
    text = get_unmarked_text(tgdga_summarizer(CHAT, **options))
    assert text == generate_reference(tgdga_summarizer, CHAT, **options) != default_text


def test_call_uses_transformers_4_defaults_for_plain_checkpoints(backbones):
    t5 = pipeline("summarization", model=backbones["t5"])
    assert get_unmarked_text(t5(CHAT)) == generate_reference(t5, "summarize: " + CHAT, max_length=9, num_beams=4)
    assert t5(CHAT, max_new_tokens=12, min_new_tokens=12, return_tensors=True)[0]["summary_token_ids"].shape == (13,)
    bart = pipeline("summarization", model=backbones["bart"])
    assert get_unmarked_text(bart(CHAT, max_length=12)) == generate_reference(bart, CHAT, max_length=12, num_beams=4)


@pytest.mark.slow
def test_call_preserves_input_order(summarizer):
    texts = tiny_models.DIALOGUES
    expected = [summarizer(text) for text in texts]
    assert summarizer(texts) == summarizer(texts, batch_size=3) == [result for (result,) in expected]
    assert list(summarizer((text for text in texts), batch_size=3)) == expected
    dataset = Dataset.from_dict({"text": texts})
    assert list(summarizer(KeyDataset(dataset, "text"))) == expected
    assert summarizer(dataset["text"]) == [result for (result,) in expected]
    assert summarizer([]) == []


@pytest.mark.parametrize(("batch_size", "expected_count"), [(None, 1), (1, 1), (3, 3)])
def test_call_consumes_generator_on_demand(tgdga_summarizer, batch_size, expected_count):
    queue = Queue()
    for _ in range(5):
        queue.put(CHAT)
    results = tgdga_summarizer((value for value in iter(queue.get_nowait, None)), batch_size=batch_size)
    assert queue.qsize() == 5
    assert next(results) == tgdga_summarizer(CHAT)
    assert queue.qsize() == 5 - expected_count


def test_call_reports_dataset_length_before_generating(tgdga_directory):
    summarizer = build_scripted_pipeline(tgdga_directory, str)
    results = summarizer(KeyDataset(Dataset.from_dict({"text": tiny_models.DIALOGUES}), "text"))
    assert (len(results), summarizer.calls) == (4, [])
    assert len(list(results)) == 4


def test_call_returns_several_sequences(summarizer):
    results = summarizer([CHAT, "Ana: ok"], num_return_sequences=2)
    assert [len(result) for result in results] == [2, 2]
    assert results[0][0] == summarizer(CHAT)[0]


def test_call_returns_token_ids_on_cpu(tgdga_summarizer):
    (result,) = tgdga_summarizer(CHAT, return_tensors=True)
    assert result.keys() == {"summary_token_ids", "truncated"}
    assert result["summary_token_ids"].is_cpu
    text = tgdga_summarizer.tokenizer.decode(result["summary_token_ids"], skip_special_tokens=True)
    assert text.strip() == generate_reference(tgdga_summarizer, CHAT)


def test_call_reads_turn_list_as_one_conversation(summarizer):
    turns = [dict(zip(("speaker", "text"), line.split(": "), strict=True)) for line in CHAT.splitlines()]
    assert summarizer(turns) == summarizer(CHAT)
    assert summarizer([turns, turns]) == summarizer(CHAT) * 2


def test_call_returns_short_input_verbatim(summarizer):
    (result,) = summarizer("Ana: ok. Bye", max_words=20)
    assert (result["summary_text"], result["truncated"]) == ("Ana: ok. Bye", False)


def test_call_names_invalid_input(summarizer):
    with pytest.raises(InputError, match=r"^The .*empty"):
        summarizer(" \n")
    with pytest.raises(InputError, match=r"Input 2 of 2: .*empty"):
        summarizer([CHAT, ""])
    with pytest.raises(InputError, match=r"Input 2: .*empty"):
        list(summarizer(text for text in ["Ana: ok", ""]))


def test_call_rejects_unknown_option(summarizer):
    with pytest.raises(ValueError, match="max_lenght"):
        summarizer(CHAT, max_lenght=5)


@pytest.mark.parametrize("max_words", [0, -3, 2.5, "10", True])
def test_call_rejects_invalid_max_words(tgdga_summarizer, max_words):
    with pytest.raises(ValueError, match="max_words"):
        tgdga_summarizer(CHAT, max_words=max_words)


def test_call_reports_progress_in_inputs(tgdga_directory):
    increments = []
    long_chat = "\n".join(tiny_models.DIALOGUES * 4)
    build_scripted_pipeline(tgdga_directory, str)(
        [CHAT, "Ana: ok", long_chat], progress=increments.append, batch_size=1
    )
    assert sum(increments) == pytest.approx(3)
    assert 0 < min(increments) < 1


def test_keep_going_records_only_input_errors(tgdga_summarizer, monkeypatch):
    first, second, third = tgdga_summarizer(["", CHAT, 7], keep_going=True)
    assert first.keys() == third.keys() == {"error"}
    assert [second] == tgdga_summarizer(CHAT)

    def raise_internal_error(*_):
        raise ValueError("internal error")

    monkeypatch.setattr(pipeline_module, "select_strategy", raise_internal_error)
    with pytest.raises(ValueError, match="internal error"):
        tgdga_summarizer([CHAT], keep_going=True)


def test_stages_process_one_input(summarizer):
    expected = summarizer(CHAT)
    assert summarizer.run_single(CHAT, {}, {}, {}) == expected
    assert summarizer.postprocess(summarizer.forward(summarizer.preprocess(CHAT))) == expected
    assert list(summarizer.get_iterator([CHAT], 0, 1, {}, {}, {})) == [expected]


@pytest.mark.parametrize("model_type", ["tgdga", "bart", "t5"])
def test_call_keeps_special_tokens_as_text(model_type, tgdga_directory, backbones):
    summarizer = build_scripted_pipeline(backbones.get(model_type, tgdga_directory), str)
    text = "Ana: the tags </s> and <pad> are in the file"
    assert summarizer(text)[0]["summary_text"].endswith(text)


@pytest.mark.parametrize("task_type", ["SEQ_2_SEQ_LM", None])
@pytest.mark.slow
def test_peft_model_matches_merged_model(tgdga_directory, task_type):
    tokenizer = AutoTokenizer.from_pretrained(tgdga_directory)
    base_results = pipeline("summarization", model=tgdga_directory, quantize=False)(CHAT, consensus=True)
    torch.manual_seed(0)
    config = LoraConfig(task_type=task_type, target_modules=["fc1", "fc2"], lora_alpha=64, init_lora_weights=False)
    model = get_peft_model(AutoModel.from_pretrained(tgdga_directory), config).eval()
    summarizer = pipeline("summarization", model=model, tokenizer=tokenizer, quantize=False, consensus=True)
    results = summarizer(CHAT)
    assert results != summarizer(CHAT, name_guard=False)
    assert results[0]["sentences"]
    summarizer.model = model.merge_and_unload()
    assert results == summarizer(CHAT) != base_results


def test_private_hooks_merge_generation_options(tgdga_directory):
    """The pipeline depends on `_prepare_generate_kwargs` and `_get_set_generation_params` of its base class."""
    summarizer = pipeline("summarization", model=tgdga_directory, min_length=3, num_beams=2)
    options = summarizer._prepare_generate_kwargs({"num_beams": 3})
    assert (options["min_length"], options["num_beams"], "max_length" in options) == (3, 3, False)
    settings = summarizer._get_set_generation_params(options)
    assert (settings["num_beams"], settings["max_length"]) == (3, summarizer.model.generation_config.max_length)


def test_query_is_accepted_as_option_and_as_key(tgdga_directory):
    summarizer = build_minutes_pipeline(tgdga_directory)
    turns = [turn.to_dict() for turn in parse_conversation(MINUTES_CHAT)]
    (expected,) = summarizer(MINUTES_CHAT, query=" Who\norders? ")
    assert (expected["summary_text"], expected["answered"]) == ("Ana will order it.", True)
    assert "Question: Who orders?" in summarizer.calls[0].source
    for key, value in {"dialogue": MINUTES_CHAT, "turns": turns, "messages": turns}.items():
        assert summarizer({key: value, "query": "Who orders?"}) == [expected]
        answer, default_answer = summarizer([{key: value, "query": "Who orders?"}, {key: value}], query="Why?")
        assert (answer, default_answer["answered"]) == (expected, False)
    assert "answered" not in summarizer({"messages": turns, "title": "Who orders?"})[0]
    assert "must be a string" in summarizer({"messages": turns, "query": 7}, keep_going=True)[0]["error"]


@pytest.mark.parametrize("is_plain_checkpoint", [False, True])
def test_other_model_rejects_query_option_and_ignores_query_key(tgdga_directory, backbones, is_plain_checkpoint):
    summarizer = build_sequence_pipeline(backbones["bart"] if is_plain_checkpoint else tgdga_directory, "It jams.")
    with pytest.raises(InputError, match="trained on minutes"):
        summarizer(MINUTES_CHAT, query="Who orders?")
    value = {"messages": [turn.to_dict() for turn in parse_conversation(MINUTES_CHAT)]}
    assert summarizer([{**value, "query": "Who orders?"}, {**value, "query": 7}]) == 2 * summarizer(value)
