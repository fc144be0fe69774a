import gc
import inspect
import shutil
import weakref
from functools import partial

import pytest
import torch
from peft import LoraConfig, get_peft_model
from torch.testing import assert_close
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    GenerationConfig,
    GenerationMixin,
    LogitsProcessor,
)

from modeling_tgdga import clear_cache, generate
from modeling_tgdga.decoding import engine
from modeling_tgdga.decoding.backends import portable
from modeling_tgdga.decoding.backends.cpu import backend as cpu_backend
from modeling_tgdga.decoding.options import POSITIONAL_PARAMETER_NAMES
from modeling_tgdga.errors import InputError
from support import tiny_models

FALLBACK_OPTION = {"max_time": 1000.0}  # unsupported on the fast path, and without effect on the result


class RowDependentProcessor(LogitsProcessor):
    call_count = 0

    def __call__(self, input_ids, scores):
        self.call_count += 1
        return scores + 2 * torch.eye(*scores.shape).roll(10 + input_ids.shape[1], 1)


def create_eos_bias(model, bias):
    return {"sequence_bias": [[[model.config.eos_token_id], bias]]}


@pytest.mark.parametrize("eos_bias", [*(pytest.param(bias, marks=pytest.mark.slow) for bias in (0.0, 3.0)), 1.5])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"num_beams": 2, "length_penalty": 0.0},
        {"num_beams": 5, "num_return_sequences": 5, "no_repeat_ngram_size": 2},
        {"early_stopping": True, "length_penalty": 2.0, "min_length": 5, "forced_bos_token_id": 0},
        {"early_stopping": "never", "repetition_penalty": 1.5, "num_return_sequences": 2},
        {"max_length": 70, "min_length": 60, "num_beams": 3},
        {"max_new_tokens": 4, "min_new_tokens": 2, "forced_eos_token_id": None},
        {"num_beams": 1, "repetition_penalty": 1.3, "no_repeat_ngram_size": 3},
        {"num_beams": 20, "max_length": 6, "bad_words_ids": [[40], [41, 42]], "suppress_tokens": [50]},
        {"generation_config": {"num_beams": 3, "max_length": 9}},
        {"logits_processor": [RowDependentProcessor()]},
        {"length_budget": torch.tensor([4, 0, 9, 20]), "no_repeat_ngram_size": 1},
    ],
    ids=",".join,
)
@pytest.mark.parametrize("model_directory", ["tgdga", pytest.param("memsum", marks=pytest.mark.slow)], indirect=True)
def test_generate_matches_hf_search(model, inputs, options, eos_bias, forbid_hf_search):
    bias_option = create_eos_bias(model, eos_bias)
    if "generation_config" in options:
        options = {"generation_config": GenerationConfig(**options["generation_config"], **bias_option)}
    else:
        options = options | bias_option
    expected_ids = model.generate(**inputs, **options)
    forbid_hf_search()
    assert generate(model, **inputs, **options).tolist() == expected_ids.tolist()


@pytest.mark.parametrize("beam_count", [1, 3])
@pytest.mark.parametrize("activation_name", ["relu", "gated-silu", "gated-gelu"])
def test_generate_matches_hf_search_on_t5(backbones, t5_directory, activation_name, beam_count, forbid_hf_search):
    model, tokenizer = tiny_models.build_tgdga(backbones["t5"])
    if activation_name != "relu":
        config = AutoConfig.from_pretrained(t5_directory)
        config.backbone_config.dense_act_fn = {"gated-silu": "silu", "gated-gelu": "gelu_new"}[activation_name]
        model = AutoModel.from_pretrained(t5_directory, config=config)
    inputs = tokenizer(tiny_models.DIALOGUES, padding=True, return_tensors="pt")
    options = {**inputs, "num_beams": beam_count, "max_length": 40, "no_repeat_ngram_size": 2}
    expected_ids = model.generate(**options)
    forbid_hf_search()
    assert generate(model, **options).tolist() == expected_ids.tolist()


@pytest.mark.parametrize(
    "options",
    [
        {"do_sample": True},
        {"encoder_no_repeat_ngram_size": 1},
        {"prefix_allowed_tokens_fn": lambda row, token_ids: [10 + row, 20 + row]},
        {"decoder_input_ids": torch.tensor([[2, 30]] * 4)},
        {"eos_token_id": [2, 30]},
        FALLBACK_OPTION,
        {"renormalize_logits": True},
        {"use_cache": False},
    ],
    ids=",".join,
)
def test_generate_falls_back_for_unsupported_options(model, inputs, options, monkeypatch):
    monkeypatch.setattr(engine, "run_fast_path", lambda *_, **__: pytest.fail("took the fast path"))
    torch.manual_seed(0)
    expected_ids = model.generate(**inputs, **options, max_length=6)
    torch.manual_seed(0)
    assert torch.equal(generate(model, quantize=True, **inputs, **options, max_length=6), expected_ids)


def test_generate_positional_parameters_match_hf_signature():
    _, *parameters = inspect.signature(GenerationMixin.generate).parameters.values()
    expected_names = [parameter.name for parameter in parameters if parameter.kind is parameter.POSITIONAL_OR_KEYWORD]
    assert list(POSITIONAL_PARAMETER_NAMES) == expected_names


def test_generate_accepts_positional_arguments(model, inputs, forbid_hf_search):
    input_ids = inputs.pop("input_ids")
    arguments = (input_ids, GenerationConfig(num_beams=2, max_length=7), [RowDependentProcessor()])
    expected_ids = model.generate(input_ids, **inputs).tolist()
    expected_configured_ids = model.generate(*arguments, **inputs).tolist()
    forbid_hf_search()
    assert generate(model, input_ids, **inputs).tolist() == expected_ids
    assert generate(model, inputs=input_ids, **inputs).tolist() == expected_ids
    assert generate(model, *arguments, **inputs).tolist() == expected_configured_ids


def test_generate_accepts_input_ids_alone(backbones, forbid_hf_search):
    pointer_generator, tokenizer = tiny_models.build_pointer_generator(backbones["bart"])
    bart = AutoModelForSeq2SeqLM.from_pretrained(backbones["bart"])
    input_ids = tokenizer(tiny_models.DIALOGUES, padding=True, return_tensors="pt").input_ids
    assert torch.equal(generate(bart, input_ids, max_length=5), bart.generate(input_ids, max_length=5))
    expected_ids = pointer_generator.generate(input_ids)
    forbid_hf_search()
    assert torch.equal(generate(pointer_generator, input_ids), expected_ids)


def test_generate_rejects_invalid_arguments_like_hf(model, inputs):
    for generate_ids in (model.generate, partial(generate, model)):
        with pytest.raises(ValueError, match="passed alongside input_ids"):
            generate_ids(inputs.input_ids, **inputs)
        with pytest.raises(TypeError, match="multiple values"):
            generate_ids(inputs.input_ids, inputs=inputs.input_ids)
        with pytest.raises(TypeError, match="positional arguments"):
            generate_ids(*[None] * 12)
        with pytest.raises(ValueError, match="not used by the model"):
            generate_ids(**inputs, nun_beams=2)
        with pytest.raises(InputError, match="_ids"):
            generate_ids(inputs.input_ids)


@pytest.mark.parametrize(
    ("model_directory", "task_type"), [("tgdga", None), ("memsum", "SEQ_2_SEQ_LM")], indirect=["model_directory"]
)
def test_generate_applies_peft_adapter(model, inputs, task_type, forbid_hf_search):
    base_ids = model.generate(**inputs)
    torch.manual_seed(0)
    options = {"target_modules": ["fc2", "v_proj"], "modules_to_save": model.own_layers, "init_lora_weights": False}
    peft_model = get_peft_model(model, LoraConfig(task_type=task_type, **options)).eval()
    expected_ids = peft_model.generate(**inputs)
    assert expected_ids.tolist() != base_ids.tolist()
    assert torch.equal(generate(peft_model, details=True, **inputs, **FALLBACK_OPTION).sequences, expected_ids)
    forbid_hf_search()
    assert torch.equal(generate(peft_model, quantize=True, **inputs), expected_ids)
    assert torch.equal(generate(peft_model, details=True, **inputs).sequences, expected_ids)
    with peft_model.disable_adapter():
        assert torch.equal(generate(peft_model, **inputs), base_ids)


def test_generate_suppresses_repeated_forced_bos_token(backbones, tmp_path):
    backbone_directory = shutil.copytree(backbones["bart"], tmp_path / "bart")
    GenerationConfig.from_pretrained(backbone_directory, forced_bos_token_id=0).save_pretrained(backbone_directory)
    model, tokenizer = tiny_models.build_tgdga(str(backbone_directory))
    inputs = tokenizer(tiny_models.DIALOGUES[0], return_tensors="pt")
    options = {**inputs, "max_length": 6, "sequence_bias": {(0, 0): 50.0}}
    assert engine.GenerationEngine(model).splits_batches(options)
    for generate_ids in (model.generate, partial(generate, model)):
        assert generate_ids(**options, begin_suppress_tokens=None)[0].tolist().count(0) > 1
        assert generate_ids(**options)[0].tolist().count(0) == 1


@pytest.mark.slow
@pytest.mark.parametrize("model_directory", ["tgdga", "memsum"], indirect=True)
def test_generate_matches_hf_with_small_batches_in_workers(model, inputs, monkeypatch, set_thread_count):
    inputs = {name: tensor.repeat(3, 1) for name, tensor in inputs.items()}
    options = {**inputs, "max_length": 30, **create_eos_bias(model, 2.5)}
    expected_ids = model.generate(**options)
    monkeypatch.setattr(portable, "_MAX_CACHE_SIZE_PER_BEAM", 200_000)
    monkeypatch.setattr(cpu_backend, "_MAX_SCORED_BEAM_COUNT", 8)
    set_thread_count(2)
    assert generate(model, **options).tolist() == expected_ids.tolist()


def test_generate_calls_custom_processor_once_per_step(model, inputs):
    processor = RowDependentProcessor()
    generate(model, **inputs, min_length=9, max_length=9, logits_processor=[processor])
    assert processor.call_count == 8


def test_generate_matches_hf_for_input_longer_than_encoder_window(tgdga_directory):
    model = AutoModel.from_pretrained(tgdga_directory)
    dialogues = ["\n".join(tiny_models.DIALOGUES * 3), tiny_models.DIALOGUES[1]]
    inputs = AutoTokenizer.from_pretrained(tgdga_directory)(dialogues, padding=True, return_tensors="pt")
    assert inputs.input_ids.shape[1] > 2 * model.config.get_text_config().max_position_embeddings
    assert generate(model, **inputs).tolist() == model.generate(**inputs).tolist()


@pytest.mark.parametrize("model_directory", ["tgdga", "memsum"], indirect=True)
def test_generate_details_match_fallback(model, inputs):
    options = {**inputs, "num_return_sequences": 3, **create_eos_bias(model, 3.0)}
    details = generate(model, details=True, **options)
    expected_details = generate(model, details=True, **options, **FALLBACK_OPTION)
    assert details.pointer_attentions.shape == (12, details.sequences.shape[1] - 1, details.source_ids.shape[1])
    assert_close(dict(details), dict(expected_details), atol=1e-4, rtol=1e-3)


def test_generate_details_omit_missing_pointer(backbones):
    model, tokenizer = tiny_models.build_tgdga(backbones["bart"], use_pointer=False)
    inputs = tokenizer(tiny_models.DIALOGUES, padding=True, return_tensors="pt")
    details = generate(model, details=True, **inputs)
    assert details.pointer_attentions is None
    assert torch.equal(details.sequences, model.generate(**inputs))


def test_generate_details_reject_plain_model_and_missing_input(backbones, tgdga_directory):
    with pytest.raises(InputError, match="got BartForConditionalGeneration"):
        generate(AutoModelForSeq2SeqLM.from_pretrained(backbones["bart"]), torch.tensor([[0, 5, 2]]), details=True)
    with pytest.raises(InputError, match="input_ids"):
        generate(AutoModel.from_pretrained(tgdga_directory), details=True)


@pytest.mark.usefixtures("require_int8")
def test_clear_cache_forces_quantization(model, inputs, monkeypatch):
    calls = []
    quantize_backbone = cpu_backend.quantize_backbone
    monkeypatch.setattr(cpu_backend, "quantize_backbone", lambda *args: calls.append(1) or quantize_backbone(*args))
    clear_cache(model)
    for _ in range(2):
        generate(model, quantize=True, max_length=3, **inputs)
    assert len(calls) == 1
    clear_cache(model)
    generate(model, quantize=True, max_length=3, **inputs)
    assert len(calls) == 2


def test_generate_cache_does_not_retain_model(tgdga_directory):
    model = AutoModel.from_pretrained(tgdga_directory)
    inputs = AutoTokenizer.from_pretrained(tgdga_directory)(tiny_models.DIALOGUES[0], return_tensors="pt")
    generate(model, quantize=True, **inputs)
    references = [weakref.ref(model), weakref.ref(model.backbone)]
    del model
    gc.collect()
    assert [reference() for reference in references] == [None, None]
