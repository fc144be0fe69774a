import pytest
import torch
from transformers import AutoModel, AutoTokenizer, GenerationConfig, pipeline

from modeling_tgdga.decoding import GenerationEngine
from modeling_tgdga.summarization import generator
from modeling_tgdga.summarization.strategies.base import GenerationRequest
from support import tiny_models
from support.scripted_pipeline import ForcedText

CHAT = tiny_models.DIALOGUES[0]
SUMMARY = "Ana bought two tickets for the train at six."


@pytest.fixture(scope="module", params=["tgdga", "memsum", "bart", "t5"])
def summarizer(request, backbones):
    model_directory = backbones.get(request.param) or request.getfixturevalue(f"{request.param}_directory")
    return pipeline("summarization", model=model_directory, name_guard=False, quantize=False)


def summarize_with_forced_text(summarizer, **options):
    source = " ".join(tiny_models.SUMMARIES) if summarizer.model.config.model_type == "memsum" else CHAT
    (result,) = summarizer(source, logits_processor=[ForcedText(summarizer.tokenizer, SUMMARY)], **options)
    return result


@pytest.mark.parametrize("num_beams", [1, 2])
def test_complete_summary_is_not_marked(summarizer, num_beams):
    result = summarize_with_forced_text(summarizer, max_length=60, num_beams=num_beams)
    assert (result["summary_text"], result["truncated"]) == (SUMMARY, False)


@pytest.mark.parametrize(
    "options",
    [
        {"max_length": 6},
        {"max_length": 6, "num_beams": 1},
        {"max_new_tokens": 5},
        {"generation_config": GenerationConfig(max_length=6)},
        {"max_length": 6, "max_words": 50},
        {"max_length": 6, "stop_strings": "zebra"},
        {},
    ],
)
def test_length_limit_marks_summary(summarizer, options, monkeypatch):
    monkeypatch.setattr(summarizer.model.generation_config, "max_length", 60 if options else 7)
    result = summarize_with_forced_text(summarizer, **options)
    assert result["truncated"]
    assert result["summary_text"].startswith("Ana")
    assert result["summary_text"].endswith("…")
    assert SUMMARY.removesuffix(".").startswith(result["summary_text"].removesuffix("…"))


@pytest.mark.parametrize(
    "options",
    [
        {"stop_strings": ["tickets"], "num_beams": 1, "max_length": 60},
        {"stop_sequence": "tickets", "num_beams": 2, "max_length": 60},
        {"generation_config": GenerationConfig(stop_strings="tickets", max_length=60)},
    ],
)
def test_stop_strings_end_summary_without_mark(summarizer, options):
    result = summarize_with_forced_text(summarizer, **options)
    assert (result["summary_text"], result["truncated"]) == ("Ana bought two tickets", False)


def test_return_dict_in_generate_returns_requested_outputs(summarizer):
    options = {"max_length": 5, "min_length": 5, "return_dict_in_generate": True}
    assert summarizer(tiny_models.DIALOGUES[2], **options) == summarizer(
        tiny_models.DIALOGUES[2], max_length=5, min_length=5
    )
    source = tiny_models.CLUSTERS[2] if summarizer.model.config.model_type == "memsum" else CHAT
    (result,) = summarizer(source, **options, output_scores=True, num_beams=1)
    assert torch.tensor(result["scores"]).shape == (4, summarizer.model.config.get_text_config().vocab_size)
    best, second = summarizer(source, **options, output_scores=True, num_return_sequences=2)
    assert 0 > best["sequences_scores"] >= second["sequences_scores"]


@pytest.mark.parametrize("backbone", ["bart", "t5", "lstm"])
@pytest.mark.slow
def test_consensus_reranks_beams_of_every_backbone(backbones, backbone, monkeypatch):
    model, tokenizer = tiny_models.build_tgdga(backbones[backbone])
    summarizer = pipeline("summarization", model=model, tokenizer=tokenizer, quantize=False, name_guard=False)
    rank_calls = []
    monkeypatch.setattr(generator, "rank_summaries", lambda *arguments: rank_calls.append(arguments) or [2, 0, 1])

    def generate_sequences(**options):
        results = summarizer(CHAT, num_beams=3, return_tensors=True, **options)
        return [result["summary_token_ids"].tolist() for result in results]

    first, second, third = generate_sequences(num_return_sequences=3)
    assert first != third
    model.config.consensus = True
    assert generate_sequences(num_return_sequences=3) == [third, first, second]
    assert generate_sequences() == [third]
    assert generate_sequences(consensus=False) == generate_sequences(length_penalty=1.0) == [first]
    inputs = tokenizer(CHAT, return_tensors="pt").to(summarizer.device)
    reference_output = model.generate(**inputs, num_beams=3, return_dict_in_generate=True, output_scores=True)
    _, mean_log_probabilities, _ = rank_calls[0]
    assert mean_log_probabilities[0] == pytest.approx(reference_output.sequences_scores.item(), abs=1e-3)
    with pytest.raises(ValueError, match="num_return_sequences"):
        generate_sequences(num_return_sequences=4)


def test_arguments_move_to_model_device(memsum_directory, monkeypatch):
    summarizer = pipeline("summarization", model=memsum_directory, device="meta")
    devices = {}

    def record_devices(**arguments):
        devices.update({name: value.device.type for name, value in arguments.items() if torch.is_tensor(value)})
        raise InterruptedError

    monkeypatch.setattr(summarizer.engine, "generate_beams", record_devices)
    monkeypatch.setattr(summarizer.engine, "splits_batches", lambda options: False)
    with pytest.raises(InterruptedError):
        summarizer(tiny_models.CLUSTERS[2], max_words=9, decoder_input_ids=torch.tensor([[2, 0]]))
    assert devices.keys() >= {"input_ids", "sentence_ids", "length_budget", "decoder_input_ids"}
    assert set(devices.values()) == {"meta"}


@pytest.mark.parametrize(
    "options", [{}, {"max_time": 1000.0}, {"return_dict_in_generate": True, "output_scores": True}], ids=",".join
)
def test_iterate_batches_scores_tokens_of_scored_requests(tgdga_directory, options):
    model = AutoModel.from_pretrained(tgdga_directory)
    tokenizer = AutoTokenizer.from_pretrained(tgdga_directory)
    options = {"num_beams": 2, "max_length": 6, "sequence_bias": [[[40], 9.0]], **options}
    summary_generator = generator.SummaryGenerator(GenerationEngine(model), tokenizer, options, options, quantize=False)
    requests = [GenerationRequest(tokenizer(CHAT), CHAT, is_scored=is_scored) for is_scored in (True, False)]
    (batch,) = summary_generator.iterate_batches(requests)
    token_ids = batch[0][0].token_ids
    log_probs = model(**tokenizer(CHAT, return_tensors="pt"), decoder_input_ids=token_ids[None, :-1]).logits[0]
    tokens, scores = zip(*batch[0][0].scored_tokens, strict=True)
    assert list(tokens) == tokenizer.convert_ids_to_tokens(token_ids[1:].tolist())
    assert scores == pytest.approx(log_probs.gather(1, token_ids[1:, None])[:, 0].tolist(), abs=1e-3)
    assert batch[1][0].scored_tokens == ()
