import pytest
import torch
from transformers import AutoTokenizer

from modeling_tgdga import generate
from modeling_tgdga.decoding import NameGuard, Spelling, engine
from modeling_tgdga.decoding.backends import portable
from modeling_tgdga.decoding.backends.cpu.backend import CpuBackend
from modeling_tgdga.decoding.backends.kv_cache import CacheShape
from modeling_tgdga.decoding.backends.portable import PortableBackend
from modeling_tgdga.decoding.backends.selection import select_backend


def test_select_backend_uses_portable_for_other_devices():
    assert type(select_backend(torch.device("cpu"))) is CpuBackend
    backend = select_backend(torch.device("meta"))
    assert type(backend) is PortableBackend
    assert backend.create_kv_cache(CacheShape(2, 3, 4, 16, 5), torch.float16, 1.0, "self").keys.is_meta


@pytest.mark.parametrize("max_encoder_token_count", [200, 8192])
@pytest.mark.parametrize("model_directory", ["tgdga", "memsum", "t5"], indirect=True)
def test_portable_backend_matches_hf_search(model, inputs, monkeypatch, forbid_hf_search, max_encoder_token_count):
    options = {
        **inputs,
        "max_length": 30,
        "length_budget": torch.tensor([4, 0, 9, 20]),
        "sequence_bias": [[[model.config.eos_token_id], 2.0]],
    }
    expected_ids = model.generate(**options)
    forbid_hf_search()
    monkeypatch.setattr(engine, "select_backend", PortableBackend)
    monkeypatch.setattr(portable, "_MAX_ENCODER_TOKEN_COUNT", max_encoder_token_count)
    assert generate(model, quantize=True, **options).tolist() == expected_ids.tolist()


def test_portable_backend_creates_tensors_on_model_device(model, model_directory, inputs, raw_inputs, monkeypatch):
    """A tensor that is created without a device lands on `meta` here, as it would on the CPU beside a CUDA model."""
    monkeypatch.setattr(engine, "select_backend", PortableBackend)
    options = {
        **inputs,
        "details": True,
        "max_length": 30,
        "min_length": 3,
        "no_repeat_ngram_size": 2,
        "logits_processor": [NameGuard(Spelling(AutoTokenizer.from_pretrained(model_directory)), raw_inputs, 2)],
    }
    expected_details = generate(model, **options)
    with torch.device("meta"):
        details = generate(model, **options)
    torch.testing.assert_close(dict(details), dict(expected_details), rtol=0, atol=0)


def test_plan_search_batches_balances_cost():
    backend = PortableBackend(torch.device("cpu"))
    assert backend.plan_search_batches([10, 30, 20], beam_count=4, entry_size=50_000) == [[1, 2, 0]]
    assert list(map(len, backend.plan_search_batches([900] * 10, beam_count=1, entry_size=50_000))) == [
        5,
        5,
    ]  # the limit allows 6 and 4
