import shutil
from pathlib import Path
from typing import NamedTuple

import huggingface_hub
import pytest
import torch
from transformers import BatchEncoding

from modeling_tgdga.finetuning.lora import add_lora, extract_lora_updates
from modeling_tgdga.hub import constants
from modeling_tgdga.hub.delta import save_delta
from support import tiny_models
from support.fake_hub import serve_fake_hub


class TrainedDelta(NamedTuple):
    directory: Path
    batch: BatchEncoding
    logits: torch.Tensor


@pytest.fixture(scope="session")
def trained_delta(backbones, tmp_path_factory):
    """A random delta for the tiny BART under the Hub id `org/bart`, with the adapted model's logits for one batch."""
    model, tokenizer = tiny_models.build_tgdga(backbones["bart"], languages=["de"])
    adapted_model = add_lora(model, rank=3, alpha=6).eval()
    for weight in adapted_model.parameters():
        if weight.requires_grad:
            weight.data.normal_(std=0.2)
    batch = tokenizer(tiny_models.DIALOGUES[0], text_target=tiny_models.SUMMARIES[0], return_tensors="pt")
    logits = adapted_model(**batch).logits.detach()
    model, updates = extract_lora_updates(adapted_model)
    directory = tmp_path_factory.mktemp("delta")
    save_delta(directory, "org/bart", model, tokenizer, updates)
    return TrainedDelta(directory, batch, logits)


@pytest.fixture
def delta_directory(trained_delta, hub, backbones, tmp_path, monkeypatch):
    """A copy of `trained_delta` that is bundled as `tiny`, with its backbone on the fake Hub and an empty cache."""
    hub.add_model("org/bart", backbones["bart"])
    monkeypatch.setattr(constants, "BUNDLED_DELTAS_DIRECTORY", tmp_path / "deltas")
    monkeypatch.setattr(huggingface_hub.constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return shutil.copytree(trained_delta.directory, tmp_path / "deltas/tiny")


@pytest.fixture
def hub(tmp_path_factory):
    with serve_fake_hub(tmp_path_factory.mktemp("hub_cache")) as server:
        yield server
