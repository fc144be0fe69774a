import weakref

import pytest
import torch
from peft import LoraConfig, inject_adapter_in_model
from torch.testing import assert_close
from transformers import pipeline

from modeling_tgdga import generate
from modeling_tgdga.decoding.backbones.bart import InferenceBart
from modeling_tgdga.decoding.backends.cpu import backend as cpu_backend
from modeling_tgdga.decoding.backends.cpu.backend import CpuBackend
from modeling_tgdga.decoding.backends.cpu.int8_linear import Int8Linear, select_instruction_set
from modeling_tgdga.decoding.backends.kv_cache import CacheShape, create_additive_mask
from modeling_tgdga.utils.devices import select_device
from support import tiny_models

pytestmark = pytest.mark.usefixtures("require_int8")

WEIGHT_EDITS = {
    "rows": lambda weight: weight[-9:].mul_(-9),
    "data": lambda weight: weight.data.neg_(),
    "data_rows": lambda weight: weight.data[-9:].mul_(-9),
    "data_columns": lambda weight: weight.data[5:, -9:].mul_(-9),
}


@pytest.fixture
def backend():
    return CpuBackend(torch.device("cpu"))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("model_directory", ["tgdga", "memsum", "t5"], indirect=True)
def test_int8_scores_are_close_and_model_is_unchanged(model, compute_first_token_scores, dtype):
    exact_scores = compute_first_token_scores(model, quantize=False)
    state_dict = {name: tensor.clone() for name, tensor in model.to(dtype).state_dict().items()}
    assert 0 < (compute_first_token_scores(model) - exact_scores).abs().max() < 0.2
    assert_close(model.state_dict(), state_dict, rtol=0, atol=0)


@pytest.mark.slow
@pytest.mark.parametrize("model_directory", ["tgdga", "memsum"], indirect=True)
def test_int8_output_is_independent_of_batch(model_directory, raw_inputs):
    options = {"max_length": 60, "min_length": 40, "return_tensors": True}
    summarizer = pipeline("summarization", model=model_directory, device="cpu", **options)

    def get_unpadded_ids(result):
        return [token_id for token_id in result["summary_token_ids"].tolist() if token_id != 1]

    expected_ids = [get_unpadded_ids(summarizer(raw_input)[0]) for raw_input in raw_inputs]
    assert list(map(get_unpadded_ids, summarizer(raw_inputs * 5))) == expected_ids * 5


def test_int8_is_default_in_pipeline_and_cli(tgdga_directory, run_cli, tmp_path, monkeypatch):
    select_instruction_set()
    calls = []
    apply_linear = Int8Linear.__call__
    monkeypatch.setattr(Int8Linear, "__call__", lambda self, rows: calls.append(1) or apply_linear(self, rows))
    summarizer = pipeline("summarization", model=tgdga_directory, device="cpu")
    chat_path = tmp_path / "chat.txt"
    chat_path.write_text(tiny_models.DIALOGUES[0])

    def is_quantized(function, *args, **kwargs):
        calls.clear()
        function(*args, **kwargs)
        return bool(calls)

    assert is_quantized(summarizer, tiny_models.DIALOGUES)
    assert not is_quantized(summarizer, tiny_models.DIALOGUES, quantize=False)
    assert is_quantized(run_cli, "summarize", chat_path, "--model", tgdga_directory) == (select_device().type == "cpu")
    assert not is_quantized(run_cli, "summarize", chat_path, "--model", tgdga_directory, "--exact")


@pytest.mark.parametrize("edit_name", WEIGHT_EDITS)
def test_int8_weights_follow_edits(model, compute_first_token_scores, edit_name):
    stale_scores = compute_first_token_scores(model)
    with torch.no_grad():
        WEIGHT_EDITS[edit_name](model.get_decoder().layers[-1].fc2.weight)
    scores = compute_first_token_scores(model)
    exact_scores = compute_first_token_scores(model, quantize=False)
    assert (scores - exact_scores).abs().max() < (scores - stale_scores).abs().max() / 2


def test_int8_is_disabled_by_unmerged_adapter(model, compute_first_token_scores):
    base_scores = compute_first_token_scores(model, quantize=False)
    torch.manual_seed(0)
    inject_adapter_in_model(LoraConfig(target_modules=["fc2", "v_proj"], init_lora_weights=False), model).eval()
    scores = compute_first_token_scores(model)
    assert torch.equal(scores, compute_first_token_scores(model, quantize=False))
    assert not torch.allclose(scores, base_scores, atol=0.01)


def test_int8_is_disabled_without_kernels(model, compute_first_token_scores, monkeypatch):
    monkeypatch.setattr(cpu_backend, "select_instruction_set", lambda: None)
    assert torch.equal(compute_first_token_scores(model), compute_first_token_scores(model, quantize=False))


def test_close_frees_int8_weights_and_buffers(model, backend):
    linears = backend.create_linears(model, InferenceBart.get_linear_groups, quantize=True)
    cache = backend.create_kv_cache(CacheShape(2, 3, 4, 32, 6), torch.float16, 1.0, "self")
    cache.release_storage()
    references = [weakref.ref(linears.functions["logits"]), weakref.ref(cache._buffer)]
    del linears, cache
    assert all(reference() is not None for reference in references)
    backend.close()
    assert all(reference() is None for reference in references)


def test_create_kv_cache_reuses_only_released_buffers(backend):
    shape = CacheShape(2, 3, 4, 32, 6)
    first_cache = backend.create_kv_cache(shape, torch.float16, 1.0, "self")
    first_cache.keys.fill_(1)
    assert backend.create_kv_cache(shape, torch.float16, 1.0, "self").keys.data_ptr() != first_cache.keys.data_ptr()
    first_cache.release_storage()
    reused_cache = backend.create_kv_cache(shape, torch.float16, 1.0, "self")
    assert reused_cache.keys.data_ptr() == first_cache.keys.data_ptr()
    assert not reused_cache.keys.any()


def test_encoder_attention_in_bf16_matches_fused_kernel(backend):
    torch.manual_seed(0)
    tensors = torch.randn(3, 2, 5, 320, 8)  # the five heads are split into three parts
    mask = create_additive_mask(torch.rand(2, 1, 1, 320) < 0.5)
    output = backend.compute_encoder_attention(*tensors.bfloat16(), mask, 0.3)
    assert_close(output.float(), backend.compute_encoder_attention(*tensors, mask, 0.3), atol=0.03, rtol=0)


def test_plan_search_batches_divides_large_batch_between_workers(backend, set_thread_count):
    set_thread_count(2)
    assert len(backend.plan_search_batches([20] * 3, beam_count=4, entry_size=1)) == 1
    assert list(map(len, backend.plan_search_batches([20] * 4, beam_count=4, entry_size=1))) == [2, 2]


def test_int8_encoder_runs_only_backbone_in_several_threads(model, inputs, set_thread_count):
    set_thread_count(3)
    thread_counts = {}
    for name, module in {"graph": model.graph, "backbone": model.backbone.get_encoder().embed_positions}.items():
        module.register_forward_pre_hook(lambda *_, name=name: thread_counts.update({name: torch.get_num_threads()}))
    generate(model, quantize=True, max_length=2, **inputs)
    assert thread_counts == {"graph": 1, "backbone": 3}
    assert torch.get_num_threads() == 3
