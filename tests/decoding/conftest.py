import shutil
from functools import wraps

import pytest
import torch
from transformers import AutoTokenizer, GenerationMixin, T5Config, T5ForConditionalGeneration

from modeling_tgdga import generate
from modeling_tgdga.decoding.backends.cpu.kernels.instruction_sets import get_host_instruction_sets
from support import tiny_models


@pytest.fixture(scope="session")
def t5_directory(backbones, tmp_path_factory):
    """TGDGA without a pointer on a gated T5, like the minutes checkpoint. Short distances reach the last bucket."""
    backbone_directory = shutil.copytree(backbones["t5"], tmp_path_factory.mktemp("gated") / "t5")
    options = {"feed_forward_proj": "gated-gelu", "dense_act_fn": "gelu_new", "is_gated_act": True}
    config = T5Config.from_pretrained(
        backbone_directory, relative_attention_num_buckets=8, relative_attention_max_distance=12, **options
    )
    torch.manual_seed(0)
    backbone = T5ForConditionalGeneration(config)
    for name, parameter in backbone.named_parameters():
        if "layer_norm" in name:
            torch.nn.init.uniform_(parameter, 0.5, 2.0)
        elif "relative_attention_bias" in name:
            torch.nn.init.normal_(parameter)
    backbone.save_pretrained(backbone_directory)
    model, tokenizer = tiny_models.build_tgdga(str(backbone_directory), use_pointer=False)
    directory = tmp_path_factory.mktemp("tgdga-t5")
    tiny_models.randomize_added_layers(model).save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return str(directory)


@pytest.fixture
def model_directory(request):
    """TGDGA, unless the test is parametrized indirectly with other architectures."""
    return request.getfixturevalue(f"{getattr(request, 'param', 'tgdga')}_directory")


@pytest.fixture
def raw_inputs(model):
    return tiny_models.DIALOGUES if model.config.model_type == "tgdga" else tiny_models.CLUSTERS


@pytest.fixture
def inputs(model_directory, raw_inputs):
    return AutoTokenizer.from_pretrained(model_directory)(raw_inputs, padding=True, return_tensors="pt")


@pytest.fixture
def compute_first_token_scores(inputs):
    """The best score of the first token is comparable between precisions, since no earlier token can differ."""

    def compute_scores(model, quantize=True):
        options = {"max_new_tokens": 1, "forced_eos_token_id": None, "details": True}
        return generate(model, quantize=quantize, **inputs, **options).sequences_scores

    return compute_scores


@pytest.fixture
def forbid_hf_search(monkeypatch):
    """After a call of the returned function, the test fails if generation falls back to Transformers."""

    def patch_searches():
        for name in ("_beam_search", "_sample"):
            # Transformers inspects the signature, which `wraps` preserves.
            replacement = wraps(getattr(GenerationMixin, name))(lambda *_, **__: pytest.fail("fell back"))
            monkeypatch.setattr(GenerationMixin, name, replacement)

    return patch_searches


@pytest.fixture
def set_thread_count():
    thread_count = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(thread_count)


@pytest.fixture
def require_int8():
    if not get_host_instruction_sets():
        pytest.skip("needs a CPU with an int8 dot product")
