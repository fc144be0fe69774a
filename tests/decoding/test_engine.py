import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch.testing import assert_close
from transformers import AutoModelForSeq2SeqLM, GenerationConfig, LogitsProcessor

from modeling_tgdga.decoding import GenerationEngine
from support import tiny_models

FALLBACK_OPTION = {"max_time": 1000.0}  # unsupported on the fast path, and without effect on the result


def get_token_ids(beams_by_input):
    return [[beam.token_ids.tolist() for beam in beams] for beams in beams_by_input]


def get_field_values(beams_by_input, name):
    return [getattr(beam, name) for beams in beams_by_input for beam in beams]


@pytest.mark.parametrize("model_directory", ["tgdga", "memsum"], indirect=True)
def test_generate_beams_matches_fallback(model, inputs):
    engine = GenerationEngine(model)
    options = {
        **inputs,
        "length_penalty": 0.5,
        "score_tokens": True,
        "sequence_bias": [[[model.config.eos_token_id], 3.0]],
    }
    beams = engine.generate_beams(**options)
    expected_beams = engine.generate_beams(**options, **FALLBACK_OPTION)
    assert list(map(len, beams)) == [4] * 4
    assert len(set(map(len, get_field_values(beams, "token_ids")))) > 1
    assert get_token_ids(beams) == get_token_ids(expected_beams)
    for name in ("score", "mean_log_probability"):
        assert get_field_values(beams, name) == pytest.approx(get_field_values(expected_beams, name), abs=1e-3)
    for (beam, *_), (expected_beam, *_) in zip(beams, expected_beams, strict=True):
        assert_close(beam.source.last_hidden_state, expected_beam.source.last_hidden_state, atol=1e-4, rtol=1e-3)
        assert_close(beam.log_probabilities, expected_beam.log_probabilities, atol=1e-3, rtol=0)
        assert beam.source.keys() == expected_beam.source.keys()
        target_length = len(beam.token_ids) - 1
        assert beam.mean_log_probability * target_length == pytest.approx(beam.score * target_length**0.5)


@pytest.mark.parametrize("extra_options", [{}, FALLBACK_OPTION], ids=["fast_path", "fallback"])
def test_generate_beams_returns_requested_count(model, inputs, extra_options):
    engine = GenerationEngine(model)
    config = GenerationConfig(num_beams=3, num_return_sequences=2, max_length=5, **extra_options)
    all_beams = get_token_ids(engine.generate_beams(**inputs, generation_config=config))
    best_beams = get_token_ids(engine.generate_beams(**inputs, generation_config=config, all_beams=False))
    assert list(map(len, all_beams)) == [3] * 4
    assert best_beams == [beams[:2] for beams in all_beams]
    assert list(map(len, engine.generate_beams(**inputs, num_beams=1, **extra_options))) == [1] * 4


@pytest.mark.parametrize("beam_count", [1, 3])
@pytest.mark.parametrize("is_plain", [True, False])
def test_generate_beams_removes_padding_of_t5(backbones, is_plain, beam_count):
    model, tokenizer = tiny_models.build_tgdga(backbones["t5"])
    inputs = tokenizer(tiny_models.DIALOGUES, padding=True, return_tensors="pt")
    if is_plain:
        model = AutoModelForSeq2SeqLM.from_pretrained(backbones["t5"])
        inputs = {name: inputs[name] for name in ("input_ids", "attention_mask")}

    def get_allowed_tokens(index, token_ids):
        return [tokenizer.eos_token_id] if len(token_ids) > 2 + index else [10, 11, 12]

    options = {"num_beams": beam_count, "max_length": 12, "prefix_allowed_tokens_fn": get_allowed_tokens}
    beams = GenerationEngine(model).generate_beams(**inputs, **options, score_tokens=True)
    assert all(len(beam.log_probabilities) == len(beam.token_ids) - 1 for rows in beams for beam in rows)
    assert [[len(token_ids) for token_ids in rows] for rows in get_token_ids(beams)] == [
        [4 + index] * beam_count for index in range(4)
    ]
    assert {source is None for source in get_field_values(beams, "source")} == {is_plain}
    assert {score is None for score in get_field_values(beams, "score")} == {beam_count == 1}


def test_splits_batches_requires_row_independent_fast_path(model):
    engine = GenerationEngine(model)
    assert engine.splits_batches({"num_beams": 2})
    assert not engine.splits_batches({"do_sample": True})
    assert not engine.splits_batches({"logits_processor": [LogitsProcessor()]})


def test_engine_works_after_close_and_copy(model, inputs):
    with GenerationEngine(model) as engine:
        expected_ids = engine.generate(quantize=True, **inputs)
        engines = [engine, copy.deepcopy(engine), pickle.loads(pickle.dumps(engine))]
    for other_engine in engines:
        assert torch.equal(other_engine.generate(quantize=True, **inputs), expected_ids)


def test_engine_supports_concurrent_calls(model, inputs):
    engine = GenerationEngine(model)

    def generate_row(row):
        row_inputs = {name: tensor[row : row + 1] for name, tensor in inputs.items()}
        return engine.generate(quantize=True, min_length=20, max_length=20, **row_inputs).tolist()

    with ThreadPoolExecutor(4) as executor:
        concurrent_ids = list(executor.map(generate_row, range(4)))
    assert concurrent_ids == list(map(generate_row, range(4)))


@pytest.mark.cuda
@pytest.mark.parametrize("model_directory", ["tgdga", "memsum"], indirect=True)
def test_engine_follows_model_to_cuda(model, inputs):
    engine = GenerationEngine(model)
    engine.generate(quantize=True, **inputs)
    model.cuda()
    options = {"length_budget": torch.tensor([4, 0, 9, 20]), "min_length": 3, "no_repeat_ngram_size": 2}
    output_ids = engine.generate(quantize=True, **inputs, **options)
    assert output_ids.is_cuda
    assert output_ids.tolist() == model.generate(**inputs.to("cuda"), **options).tolist()


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
@pytest.mark.parametrize("model_directory", ["tgdga", "memsum", "t5"], indirect=True)
def test_engine_scores_in_half_precision_are_close(model, inputs, dtype, device):
    engine = GenerationEngine(model)
    options = {"max_new_tokens": 1, "forced_eos_token_id": None, "details": True}
    expected_scores = engine.generate(**inputs, **options).sequences_scores
    model.to(device, dtype)
    assert_close(engine.generate(**inputs, **options).sequences_scores.cpu(), expected_scores, atol=0.3, rtol=0)
