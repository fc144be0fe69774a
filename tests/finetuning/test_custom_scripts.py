"""Fine-tuning without a recipe: the example scripts in `training/`, and PEFT."""

import json
import runpy
import string
import sys
from pathlib import Path

import pytest
import torch
from peft import LoraConfig, get_peft_model
from torch.testing import assert_close
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer

from support import tiny_models

SCRIPT_DIRECTORY = Path(__file__).parents[2] / "training"
TRAINER_OPTIONS = """--use_cpu --bf16 --max_steps 4 --learning_rate 0.01 --per_device_train_batch_size 2
--gradient_accumulation_steps 2 --activation_checkpointing --label_smoothing_factor 0.1 --per_device_eval_batch_size 3
--eval_strategy steps --eval_steps 2 --save_steps 2 --load_best_model_at_end --metric_for_best_model loss
--generation_max_length 8"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("architecture", "start", "lora_rank"),
    [
        ("tgdga", "checkpoint", 4),
        ("tgdga", "bart", 0),
        ("tgdga", "t5", 4),
        ("memsum", "checkpoint", 0),
        ("memsum", "bart", 4),
        ("memsum", "t5", 0),
    ],
)
def test_example_script_trains_every_added_layer(
    request, backbones, tmp_path, monkeypatch, architecture, start, lora_rank
):
    start_directory = backbones.get(start) or request.getfixturevalue(f"{architecture}_directory")
    rows = tiny_models.TRAINING_ROWS[architecture]
    validation_path = tiny_models.write_rows(tmp_path / "validation.jsonl", rows)
    if architecture == "tgdga":  # a topic word must occur in 20 distinct conversations
        rows = [
            rows[1] | {"dialogue": f"{rows[1]['dialogue']} Table {letter * 3}."} for letter in string.ascii_lowercase
        ]
    train_path = tiny_models.write_rows(tmp_path / "train.jsonl", rows)
    output_directory = tmp_path / "output"
    arguments = [start_directory, train_path, validation_path, "--output_dir", output_directory, "--lora", lora_rank]
    monkeypatch.setattr(sys, "argv", ["script", *map(str, arguments), *TRAINER_OPTIONS.split()])
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    script_globals = runpy.run_path(str(SCRIPT_DIRECTORY / f"finetune_{architecture}.py"), run_name="__main__")
    trainer = script_globals["trainer"]

    model = AutoModel.from_pretrained(output_directory)
    torch.manual_seed(trainer.args.seed)
    for name, initial_weight in type(model).from_backbone(start_directory).named_parameters():
        assert name.startswith("backbone.") or not torch.equal(model.get_parameter(name), initial_weight), name
    assert_close(model.state_dict(), trainer.model.state_dict())
    losses = [entry["eval_loss"] for entry in trainer.state.log_history if "eval_loss" in entry]
    assert losses[-1] == pytest.approx(min(losses[:-1]))
    assert "eval_rouge1" in json.loads((output_directory / "eval_results.json").read_text())
    assert model.generation_config.use_cache is not False
    assert AutoTokenizer.from_pretrained(output_directory).init_options == trainer.processing_class.init_options


def test_peft_adapter_is_preserved_by_saving_merging_and_export(run_cli, model_directory, tmp_path):
    model = AutoModelForSeq2SeqLM.from_pretrained(model_directory)
    tokenizer = AutoTokenizer.from_pretrained(model_directory)
    config = LoraConfig("SEQ_2_SEQ_LM", target_modules=["q_proj", "v_proj"], modules_to_save=model.own_layers)
    peft_model = get_peft_model(model, config).eval()
    torch.manual_seed(0)
    for weight in peft_model.parameters():
        weight.data += 0.05 * torch.randn_like(weight) * weight.requires_grad
    inputs = tokenizer(tiny_models.DIALOGUES, max_length=40, truncation=True, padding="max_length", return_tensors="pt")
    labels = tokenizer(text_target=tiny_models.SUMMARIES, padding=True, return_tensors="pt")["input_ids"]
    expected_logits = peft_model(**inputs, labels=labels).logits
    expected_ids = peft_model.generate(**inputs)

    peft_model.save_pretrained(tmp_path / "adapter")
    peft_model.merge_and_unload().save_pretrained(tmp_path / "merged")
    assert run_cli("export", tmp_path / "adapter", tmp_path / "exported")[0] == 0
    for name in ("adapter", "merged", "exported"):
        loaded_model = AutoModel.from_pretrained(tmp_path / name)
        assert_close(loaded_model(**inputs, labels=labels).logits, expected_logits, atol=1e-4, rtol=1e-4)
        assert torch.equal(loaded_model.generate(**inputs), expected_ids)
