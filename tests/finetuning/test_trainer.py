import shutil

import pytest
import torch
from torch.testing import assert_close
from transformers import AutoModel, AutoTokenizer, DataCollatorForSeq2Seq, Trainer, TrainingArguments
from transformers.trainer_pt_utils import LabelSmoother

from modeling_tgdga.errors import InputError
from modeling_tgdga.finetuning.trainer import ResumableTrainer, SummarizerTrainer, build_training_arguments
from support import tiny_models


@pytest.mark.parametrize("name", ["_get_train_sampler", "_load_optimizer_and_scheduler", "_load_from_checkpoint"])
def test_transformers_defines_private_trainer_hook(name):
    assert callable(getattr(Trainer, name))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epochs": 2}, "epochs"),
        ({"max_steps": 0}, "no training step"),
        ({"num_train_epochs": 0}, "no training step"),
        ({"per_device_eval_batch_size": 0}, "per_device_eval_batch_size"),
        ({"learning_rate": -1.0}, "learning rate"),
        ({"lr_scheduler_type": "warmup_stable_decay"}, "num_decay_steps"),
        ({"eval_strategy": "epoch"}, "data.validation"),
        ({"metric_for_best_model": "rouge1"}, "rouge1"),
    ],
)
def test_build_training_arguments_rejects_invalid_option(tmp_path, options, message):
    with pytest.raises(InputError, match=f"`training` section is invalid: .*{message}"):
        build_training_arguments(options, tmp_path, "training")


def test_training_arguments_use_one_gpu_per_process(tmp_path, monkeypatch):
    arguments = build_training_arguments({"per_device_train_batch_size": 3}, tmp_path, "training")
    monkeypatch.setattr(TrainingArguments, "n_gpu", 4)
    assert (arguments.n_gpu, arguments.train_batch_size) == (1, 3)


def test_sampler_groups_by_global_batch_size(monkeypatch, tmp_path):
    options = {"per_device_train_batch_size": 3, "train_sampling_strategy": "group_by_length"}
    arguments = build_training_arguments(options, tmp_path, "training")
    trainer = ResumableTrainer(torch.nn.Linear(1, 1), arguments, train_dataset=[{"input_ids": [1]}])
    monkeypatch.setattr(TrainingArguments, "world_size", 2)
    assert trainer._get_train_sampler().batch_size == 6


def test_loss_is_smoothed_token_loss_plus_auxiliary_loss(model_directory, tmp_path):
    model = AutoModel.from_pretrained(model_directory)
    tokenizer = AutoTokenizer.from_pretrained(model_directory)
    features = [tokenizer(dialogue, text_target=summary) for dialogue, summary in tiny_models.ROWS]
    batch = dict(DataCollatorForSeq2Seq(tokenizer, model)(features))
    options = {"use_cpu": True, "bf16": False, "label_smoothing_factor": 0.1}
    trainer = SummarizerTrainer(model, build_training_arguments(options, tmp_path, "training"))

    outputs = model(**batch)
    is_label = batch["labels"] >= 0
    auxiliary_loss = outputs.auxiliary_loss[is_label].mean()
    assert auxiliary_loss > 0
    # With twice the tokens in the accumulated batches, this batch contributes half of its mean.
    expected_loss = (LabelSmoother(0.1)(outputs, batch["labels"]) + auxiliary_loss) / 2
    loss = trainer.compute_loss(model, batch, num_items_in_batch=2 * is_label.sum())
    assert_close(loss, expected_loss, atol=1e-4, rtol=1e-4)
    weights = list(model.pointer.parameters())
    assert_close(torch.autograd.grad(loss, weights), torch.autograd.grad(expected_loss, weights), atol=1e-4, rtol=1e-3)


def test_interrupted_run_resumes_to_identical_weights(tgdga_run, lora):
    def train_model():
        augmentation = {"aliases": 0.5, "length_budgets": 0.5, "short_turns": 0.5}
        tgdga_run.run_training(
            {"max_steps": 7}, lora=lora, augmentation=augmentation, backbone_options={"dropout": 0.1}
        )
        return tgdga_run.read_weights()

    expected_weights = train_model()
    state_path = tgdga_run.directory / "checkpoint-4/trainer_state.json"  # within the second epoch of three steps
    modification_time = state_path.stat().st_mtime_ns
    shutil.rmtree(tgdga_run.directory / "model")
    assert_close(train_model(), expected_weights, atol=0, rtol=0)  # from the final checkpoint
    assert tgdga_run.list_checkpoints() == [f"checkpoint-{step}" for step in (2, 4, 6, 7)]

    shutil.rmtree(tgdga_run.directory / "model")
    shutil.rmtree(tgdga_run.directory / "checkpoint-7")
    (tgdga_run.directory / "checkpoint-6/trainer_state.json").write_text('{"global_')
    assert_close(train_model(), expected_weights, atol=0, rtol=0)
    assert state_path.stat().st_mtime_ns == modification_time


def test_resumed_run_applies_changed_training_section(tgdga_run):
    tgdga_run.run_training({"lr_scheduler_type": "constant"})
    options = {"max_steps": 8, "learning_rate": 1e-6, "lr_scheduler_type": "linear", "save_steps": 1, "adam_beta2": 0.9}
    tgdga_run.run_training(options)
    learning_rates = list(tgdga_run.read_history(8, "learning_rate").values())
    assert learning_rates == pytest.approx([0.01] * 4 + [1e-6 * remaining / 8 for remaining in (4, 3, 2, 1)])
    assert tgdga_run.list_checkpoints() == [f"checkpoint-{step}" for step in (2, 4, 5, 6, 7, 8)]
    optimizer_state = torch.load(tgdga_run.directory / "checkpoint-8/optimizer.pt", weights_only=True)
    assert optimizer_state["param_groups"][0]["betas"][1] == 0.9
    assert optimizer_state["state"][0]["step"] == 8
    with pytest.raises(InputError, match=r"ends at step 6, but .* is at step 8"):
        tgdga_run.run_training({"max_steps": 6})


def test_data_that_fills_no_batch_is_rejected(tgdga_run):
    with pytest.raises(InputError, match="fill no batch"):
        tgdga_run.run_training({"per_device_train_batch_size": 8, "dataloader_drop_last": True})


def test_best_checkpoint_is_tracked_across_runs_without_its_path(tgdga_run):
    def train_model(step_count):
        # The worst model is the best one here, so that the first checkpoint stays ahead of later ones.
        options = {"load_best_model_at_end": True, "greater_is_better": True, "eval_strategy": "steps", "eval_steps": 2}
        tgdga_run.run_training(
            options | {"max_steps": step_count}, data={"train": "rows.jsonl", "validation": "rows.jsonl"}
        )
        assert_close(tgdga_run.read_weights(), tgdga_run.read_weights("checkpoint-2/model.safetensors"), atol=0, rtol=0)

    train_model(2)
    train_model(6)
    shutil.rmtree(tgdga_run.directory / "model")
    train_model(6)
    assert tgdga_run.find_files_containing(str(tgdga_run.data_directory)) == []
