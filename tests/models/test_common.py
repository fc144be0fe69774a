"""The behavior that all architectures share. To cover another architecture or backbone, add it to `CASES`."""

import copy
import json
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import pytest
import torch
from safetensors.torch import load_file
from torch.testing import assert_close
from transformers import (
    AutoModel,
    AutoModelForSeq2SeqLM,
    DataCollatorForSeq2Seq,
    DynamicCache,
    EncoderDecoderCache,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
)

from modeling_tgdga.errors import InputError
from modeling_tgdga.models.layers.losses import compute_token_loss
from support import tiny_models


class ModelTestCase(NamedTuple):
    build_model: Callable
    backbone_name: str
    inputs: list
    degenerate_inputs: list
    structure_names: tuple
    gate_bias_name: str
    tokenizer_options: dict


def create_tgdga_case(backbone_name, **config_options):
    return ModelTestCase(
        build_model=partial(tiny_models.build_tgdga, **config_options),
        backbone_name=backbone_name,
        inputs=tiny_models.DIALOGUES,
        degenerate_inputs=["Ana: ok", "Ana: so so\nBen: no no", "no speaker here"],
        structure_names=("utterance_ids", "speaker_ids", "topic_ids"),
        gate_bias_name="pointer.gate_bias",
        tokenizer_options={"topics": tiny_models.TOPICS},
    )


def create_memsum_case(backbone_name, hop_type):
    cluster_with_all_slot_types = {"documents": ["One"], "query": "Two?", "triples": [["one", "b", "c"]]}
    return ModelTestCase(
        build_model=partial(tiny_models.build_memsum, hop_kind=hop_type),
        backbone_name=backbone_name,
        inputs=tiny_models.CLUSTERS,
        degenerate_inputs=["ok", "no no no no ||||| so", cluster_with_all_slot_types],
        structure_names=("document_ids", "sentence_ids", "slot_type_ids"),
        gate_bias_name="pointer.sentinel_bias",
        tokenizer_options={},
    )


CASES = {
    "tgdga-bart": create_tgdga_case("bart"),
    "tgdga-t5": create_tgdga_case("t5"),
    "tgdga-lstm-cnn": create_tgdga_case("lstm", utterance_encoder="cnn"),
    "memsum-bart-plain": create_memsum_case("bart", "plain"),
    "memsum-bart-dynamic": create_memsum_case("bart", "dynamic"),
    "memsum-t5-gated": create_memsum_case("t5", "gated"),
    "memsum-gru": create_memsum_case("gru", "plain"),
    "pointer-generator": create_tgdga_case("lstm")._replace(
        build_model=tiny_models.build_pointer_generator, structure_names=(), tokenizer_options={}
    ),
}
STRUCTURED_CASE_NAMES = [name for name, case in CASES.items() if case.structure_names]
PRETRAINED_CASE_NAMES = [name for name, case in CASES.items() if case.backbone_name in ("bart", "t5")]
SEARCH_OPTIONS = {
    "greedy": {"num_beams": 1},
    "beams": {"num_beams": 3, "num_return_sequences": 3},
    "sampling": {"num_beams": 1, "do_sample": True},
}
TOLERANCES = {"atol": 1e-4, "rtol": 1e-4}
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]


@pytest.fixture(scope="module")
def prototypes(backbones):
    """The newly initialized model and the tokenizer of each case. Tests get deep copies of the models."""
    return {name: case.build_model(backbones[case.backbone_name]) for name, case in CASES.items()}


@pytest.fixture(params=CASES)
def case_name(request):
    return request.param


@pytest.fixture
def case(case_name):
    return CASES[case_name]


@pytest.fixture
def initial_model(prototypes, case_name):
    return copy.deepcopy(prototypes[case_name][0])


@pytest.fixture
def model(initial_model):
    return tiny_models.randomize_added_layers(initial_model)


@pytest.fixture
def tokenizer(prototypes, case_name):
    return prototypes[case_name][1]


@pytest.fixture
def inputs(case, tokenizer):
    return tokenizer(case.inputs, padding=True, return_tensors="pt")


@pytest.fixture
def examples(case, tokenizer):
    rows = zip(case.inputs, tiny_models.SUMMARIES, strict=True)
    return [dict(tokenizer(text, text_target=summary)) for text, summary in rows]


@pytest.fixture
def collator(initial_model, tokenizer):
    return DataCollatorForSeq2Seq(tokenizer, initial_model)


@pytest.fixture
def batch(collator, examples):
    return collator(examples)


@pytest.fixture
def create_trainer(collator, examples, tmp_path):
    def create_for_model(model, **options):
        defaults = {"use_cpu": True, "save_strategy": "no", "disable_tqdm": True, "per_device_train_batch_size": 4}
        arguments = Seq2SeqTrainingArguments(tmp_path, **(defaults | options))
        return Seq2SeqTrainer(model, arguments, collator, train_dataset=examples, processing_class=collator.tokenizer)

    return create_for_model


def get_all_tensors(model):
    return dict(model.named_parameters()) | dict(model.named_buffers())


def test_logits_do_not_depend_on_padding(model, examples, collator, batch):
    batch_logits = model(**batch).logits
    for row_index, example in enumerate(examples):
        row_logits = model(**collator([example])).logits[0]
        assert_close(batch_logits[row_index, : len(row_logits)], row_logits, **TOLERANCES)


@pytest.mark.parametrize("search", ["greedy", "beams"])
def test_generation_does_not_depend_on_padding(case, model, tokenizer, search):
    def generate_texts(values):
        ids = model.generate(**tokenizer(values, padding=True, return_tensors="pt"), **SEARCH_OPTIONS[search])
        return tokenizer.batch_decode(ids, skip_special_tokens=True)

    assert generate_texts(case.inputs) == [text for value in case.inputs for text in generate_texts([value])]


@pytest.mark.parametrize("search", SEARCH_OPTIONS)
def test_cached_generation_equals_uncached(model, inputs, search):
    options = {"return_dict_in_generate": True, "output_logits": True, **SEARCH_OPTIONS[search]}

    def generate_output(use_cache):
        torch.manual_seed(0)
        return model.generate(**inputs, **options, length_budget=torch.tensor([0, 5, 9, 30]), use_cache=use_cache)

    cached = generate_output(True)
    uncached = generate_output(False)
    assert torch.equal(cached.sequences, uncached.sequences)
    assert_close(torch.stack(cached.logits), torch.stack(uncached.logits), **TOLERANCES)


@pytest.mark.parametrize("cache_creator", ["caller", "model"])
def test_reordered_cache_preserves_coverage(model, inputs, batch, cache_creator):
    target_ids = batch["decoder_input_ids"][:, :5]
    order = torch.tensor([2, 0, 0, 1])
    if cache_creator == "caller":
        cache = EncoderDecoderCache(DynamicCache(), DynamicCache())
        model(**inputs, decoder_input_ids=target_ids[:, :4], cache=cache)
    else:
        cache = model(**inputs, decoder_input_ids=target_ids[:, :4]).cache
    cache.reorder_cache(order)
    reordered_inputs = {name: tensor[order] for name, tensor in inputs.items()}
    step_logits = model(**reordered_inputs, decoder_input_ids=target_ids[order, 4:], cache=cache).logits
    expected_logits = model(**reordered_inputs, decoder_input_ids=target_ids[order]).logits[:, 4:]
    assert_close(step_logits, expected_logits, **TOLERANCES)


RELOAD_SCRIPT = """
import json, sys
from safetensors.torch import save_file
from transformers import AutoConfig, AutoModel, AutoTokenizer
import modeling_tgdga

tokenizer_options = {}
for directory, values in json.load(sys.stdin).items():
    model = AutoModel.from_pretrained(directory)
    tokenizer = AutoTokenizer.from_pretrained(directory)
    assert type(AutoConfig.from_pretrained(directory)) is type(model.config)
    inputs = tokenizer(values, padding=True, return_tensors="pt")
    tensors = dict(model.named_parameters()) | dict(model.named_buffers()) | dict(inputs, ids=model.generate(**inputs))
    save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, directory + "/reloaded.safetensors")
    tokenizer_options[directory] = tokenizer.init_options
print(json.dumps(tokenizer_options))
"""


@pytest.mark.subprocess
def test_reload_in_new_process_preserves_tensors_and_outputs(prototypes, tmp_path):
    expected_tensors = {}
    for name, (prototype, tokenizer) in prototypes.items():
        model = tiny_models.randomize_added_layers(copy.deepcopy(prototype))
        for buffer in model.buffers():
            buffer.copy_(torch.randn_like(buffer) if buffer.is_floating_point() else buffer.roll(1))
        model.save_pretrained(tmp_path / name)
        tokenizer.save_pretrained(tmp_path / name)
        assert {path.suffix for path in (tmp_path / name).iterdir()} == {".json", ".safetensors", ".md", ".py"}
        assert type(AutoModelForSeq2SeqLM.from_pretrained(tmp_path / name)) is type(model)
        inputs = tokenizer(CASES[name].inputs, padding=True, return_tensors="pt")
        expected_tensors[name] = get_all_tensors(model) | dict(inputs, ids=model.generate(**inputs))

    request = json.dumps({str(tmp_path / name): case.inputs for name, case in CASES.items()})
    result = subprocess.run([sys.executable, "-c", RELOAD_SCRIPT], input=request, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == {str(tmp_path / name): case.tokenizer_options for name, case in CASES.items()}
    reloaded_tensors = {name: load_file(tmp_path / name / "reloaded.safetensors") for name in CASES}
    assert_close(reloaded_tensors, expected_tensors, atol=0, rtol=0)


@pytest.mark.parametrize("size_change", [11, -3])
def test_resized_embeddings_survive_reload(model, batch, tmp_path, size_change):
    vocab_size = model.config.get_text_config().vocab_size + size_change
    model.resize_token_embeddings(vocab_size, mean_resizing=False)
    for name in ("input_ids", "labels", "decoder_input_ids"):
        batch[name] = batch[name].clamp(max=vocab_size - 1)
        batch[name][:, 2] = vocab_size - 1
    logits = model(**batch).logits
    assert logits.shape[-1] == vocab_size
    model.save_pretrained(tmp_path)
    assert_close(AutoModel.from_pretrained(tmp_path)(**batch).logits, logits, **TOLERANCES)


@pytest.mark.parametrize("case_name", STRUCTURED_CASE_NAMES)
def test_permuted_structure_ids_change_logits(case, model, examples, collator):
    batch = collator(examples[2:3])
    logits = model(**batch).logits
    order = torch.randperm(batch["input_ids"].shape[1], generator=torch.Generator().manual_seed(0))
    for name in case.structure_names:
        assert (model(**{**batch, name: batch[name][:, order]}).logits - logits).abs().max() > 0.01, name


@pytest.mark.parametrize("case_name", STRUCTURED_CASE_NAMES)
def test_missing_structure_ids_are_refused(case, model, inputs, batch):
    with pytest.raises(InputError, match=f"Missing required inputs: {', '.join(case.structure_names)}"):
        model.generate(inputs["input_ids"], attention_mask=inputs["attention_mask"])
    for name in case.structure_names:
        with pytest.raises(InputError, match=rf"Missing required inputs: {name}\."):
            model(**{**batch, name: None})


@pytest.mark.parametrize("case_name", PRETRAINED_CASE_NAMES)
def test_initial_model_approximates_its_backbone(initial_model, tokenizer, batch):
    output = initial_model(**batch)
    mask = output.source_ids != tokenizer.pad_token_id
    backbone_output = initial_model.backbone(output.source_ids, mask, decoder_input_ids=batch["decoder_input_ids"])
    assert (output.logits.exp() - backbone_output.logits.softmax(-1)).abs().sum(-1).max() < 0.2


@pytest.mark.parametrize("gate_bias", [0.0, -1e4, 1e4])
def test_loss_and_gradients_are_finite_for_degenerate_inputs(case, model, tokenizer, collator, gate_bias):
    model.get_parameter(case.gate_bias_name).data.fill_(gate_bias)
    rows = [tokenizer(value, text_target="Gus will buy olives.") for value in case.degenerate_inputs]
    for batch_rows in [*([row] for row in rows), rows]:
        model.zero_grad()
        loss = model.train()(**collator(batch_rows)).loss
        loss.backward()
        assert loss.isfinite()
        assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


def test_reference_ids_expose_auxiliary_loss_for_external_loss(model, inputs, batch):
    labels = batch["labels"]
    parameters = list(tiny_models.get_added_parameters(model).values())
    expected_loss = model(**batch, num_items_in_batch=70).loss
    output = model(**inputs, reference_ids=labels, num_items_in_batch=70)
    assert output.loss is None
    assert output.auxiliary_loss.shape == labels.shape
    loss = compute_token_loss(output.logits, labels, output.auxiliary_loss, 70)
    assert loss > compute_token_loss(output.logits, labels, None, 70)
    assert_close(loss, expected_loss)
    assert_close(torch.autograd.grad(loss, parameters), torch.autograd.grad(expected_loss, parameters))


@pytest.mark.slow
@pytest.mark.parametrize("label_smoothing", [0.0, 0.1])
def test_trainer_updates_every_added_parameter(initial_model, batch, create_trainer, label_smoothing):
    initial_parameters = copy.deepcopy(tiny_models.get_added_parameters(initial_model))
    initial_loss = initial_model(**batch).loss
    options = {"max_steps": 5, "learning_rate": 0.01, "weight_decay": 0.0, "label_smoothing_factor": label_smoothing}
    create_trainer(initial_model, **options).train()
    unchanged_names = [
        name
        for name, parameter in initial_parameters.items()
        if (initial_model.get_parameter(name) - parameter).abs().max() < 1e-3
    ]
    assert unchanged_names == []
    assert initial_model.eval()(**batch).loss < initial_loss


@pytest.mark.parametrize(
    "options",
    [
        {"per_device_train_batch_size": 2, "gradient_accumulation_steps": 2},
        {"per_device_train_batch_size": 2, "gradient_accumulation_steps": 2, "label_smoothing_factor": 1e-7},
        {"activation_checkpointing": True},
    ],
    ids=["accumulation", "smoothing", "checkpointing"],
)
def test_trainer_step_follows_gradient_of_full_loss(model, batch, create_trainer, options):
    model.config.coverage_weight = 5.0
    model(**batch).loss.backward()
    parameters = tiny_models.get_added_parameters(model)
    expected_parameters = {name: parameter.detach() - parameter.grad for name, parameter in parameters.items()}
    model.zero_grad()
    create_trainer(model, max_steps=1, optim="sgd", learning_rate=1.0, max_grad_norm=0.0, **options).train()
    assert_close(parameters, expected_parameters, **TOLERANCES)


@pytest.mark.slow
def test_trainer_predicts_with_generate(model, inputs, examples, create_trainer):
    predictions = create_trainer(model, predict_with_generate=True).predict(examples).predictions
    expected_ids = model.generate(**inputs)
    assert predictions[:, : expected_ids.shape[1]].tolist() == expected_ids.tolist()


def test_forward_creates_tensors_on_input_device(model, batch):
    """With `meta` as the default device, a tensor that is created without a device fails as it would with CUDA."""
    expected_loss = model(**batch).loss
    with torch.device("meta"):
        loss = model(**batch, use_cache=True).loss
        loss.backward()
    assert_close(loss, expected_loss)


def test_model_moves_all_tensors_to_device(model):
    tensors = get_all_tensors(model.to("meta", torch.bfloat16))
    assert {tensor.device.type for tensor in tensors.values()} == {"meta"}
    for name, parameter in model.named_parameters():
        assert parameter.dtype == (torch.float32 if name.startswith("memory.") else torch.bfloat16), name


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=["bf16", "fp16"])
def test_half_precision_weights_approximate_fp32(model, inputs, batch, tmp_path, dtype, device):
    expected_loss = model(**batch).loss
    model.save_pretrained(tmp_path)
    half_model = AutoModel.from_pretrained(tmp_path, dtype=dtype).to(device)
    assert_close(half_model(**batch.to(device)).loss.cpu(), expected_loss, atol=0.1, rtol=0)
    output = half_model.generate(**inputs.to(device), max_length=5, return_dict_in_generate=True, output_scores=True)
    assert output.sequences_scores.isfinite().all()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=["bf16", "fp16"])
def test_autocast_approximates_fp32(model, inputs, batch, dtype, device):
    expected_loss = model(**batch).loss
    model.to(device)
    with torch.autocast(device, dtype):
        output = model.generate(**inputs.to(device), max_length=5, return_dict_in_generate=True, output_scores=True)
    assert output.sequences_scores.isfinite().all()
    with torch.autocast(device, dtype):
        loss = model.train()(**batch.to(device)).loss
    loss.backward()
    assert_close(loss.cpu(), expected_loss, atol=0.1, rtol=0)
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


@pytest.mark.cuda
def test_cuda_logits_equal_cpu_logits(model, batch):
    expected_logits = model(**batch).logits
    # cuDNN runs recurrent layers in TF32.
    assert_close(model.cuda()(**batch.to("cuda")).logits.cpu(), expected_logits, atol=0.05, rtol=0.01)
