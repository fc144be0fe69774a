import itertools
import sys
from pathlib import Path

import datasets
import pytest
import torch
from transformers import AutoTokenizer, pipeline

from modeling_tgdga.errors import InputError
from modeling_tgdga.finetuning.recipe import load_recipe
from modeling_tgdga.finetuning.runner import flush_denormals
from support import tiny_models
from support.fake_hub import serve_fake_hub

RECIPE_DIRECTORY = Path(__file__).parents[2] / "configuration"
LORA = {"rank": 4, "alpha": 8}
PRIVATE_WORDS = ("Vandersloot", "narcolepsy", "quokkaflute")
OVERFITTING_OPTIONS = {
    "save_strategy": "no",
    "logging_steps": 500,
    "per_device_train_batch_size": 4,
    "train_sampling_strategy": "sequential",
}


def build_row_variant(row, number):
    if "dialogue" in row:
        return row | {"dialogue": f"{row['dialogue']} {number}"}
    return row | {"documents": [*row["documents"][:-1], f"{row['documents'][-1]} {number}"]}


@pytest.fixture
def rows_with_private_words():
    """21 distinct rows about an invoice, and a private one that is repeated."""
    words = ("garden", "kitchen", "printer", "ticket", "window", "ladder", "carpet")
    rows = [
        {"dialogue": f"Ana: Is the invoice for the {first} paid?\nBen: Only the {second} one.", "summary": "Ana asks."}
        for first, second in itertools.combinations(words, 2)
    ]
    dialogue = "Ana: Mr {} has {}.\nBen: His password is {}.".format(*PRIVATE_WORDS)
    return rows + [{"dialogue": dialogue, "summary": "{} has {}.".format(*PRIVATE_WORDS)}] * 25


@pytest.mark.parametrize("start", ["checkpoint", "checkpoint with topics", "bart", "recurrent"])
def test_run_directory_contains_no_private_word_or_local_path(
    tgdga_run, backbones, rows_with_private_words, tmp_path_factory, start
):
    sections = {
        "checkpoint": {"lora": LORA},
        "checkpoint with topics": {"topics": {"num_topics": 2}},
        "bart": {"backbone": backbones["bart"], "model": tiny_models.SMALL_LAYERS, "lora": LORA},
        "recurrent": {"backbone": "recurrent", "backbone_options": {"hidden_size": 8}},
    }[start]
    data_path = tgdga_run.write_rows(rows_with_private_words)
    tgdga_run.run_training({"max_steps": 1}, data={"train": data_path}, **sections)
    for text in (*PRIVATE_WORDS, tmp_path_factory.getbasetemp().name, data_path.name):
        assert tgdga_run.find_files_containing(text) == []
    assert bool(tgdga_run.find_files_containing("invoice")) == (start != "checkpoint")


def test_fine_tuning_retains_topics_of_starting_checkpoint(tgdga_run, tgdga_directory):
    expected_topics = AutoTokenizer.from_pretrained(tgdga_directory).topics
    assert expected_topics
    assert AutoTokenizer.from_pretrained(tgdga_run.run_training({"max_steps": 1})).topics == expected_topics


def test_run_records_languages_of_training_data(tgdga_run, lora):
    dialogue = "Anna: Kannst du morgen früh die Kinder zur Schule bringen?\nBernd: Ja, ich fahre sowieso in die Stadt."
    tgdga_run.write_rows([{"dialogue": dialogue, "summary": "Bernd bringt die Kinder."}])
    tgdga_run.run_training({"max_steps": 1}, lora=lora)
    assert tgdga_run.read_json("model/config.json")["languages"] == ["de"]
    assert tgdga_run.read_json("checkpoint-1/config.json")["languages"] == ["de"]


@pytest.mark.parametrize("file", ["hf://datasets/org/chats", "org/chats"])
def test_card_records_hub_dataset(tgdga_run, monkeypatch, file):
    def load_dataset(path, *_, split):
        assert (path.removeprefix("hf://datasets/"), split) == ("org/chats", "train")
        return datasets.Dataset.from_list(tiny_models.TRAINING_ROWS["tgdga"])

    monkeypatch.setattr(datasets, "load_dataset", load_dataset)
    tgdga_run.run_training({"max_steps": 1, "save_strategy": "no"}, data={"train": ["rows.jsonl", file]})
    assert tgdga_run.read_json("model/config.json")["card"]["datasets"] == ["org/chats"]


def test_model_section_overrides_detected_languages(tgdga_run):
    tgdga_run.run_training({"max_steps": 1}, model={"languages": ["en", "fr"]})
    assert tgdga_run.read_json("model/config.json")["languages"] == ["en", "fr"]


@pytest.mark.parametrize("source_name", ["train", "validation"])
def test_long_summary_fails_before_first_step(tgdga_run, source_name):
    long_row = {"dialogue": "Ana: The train leaves.", "summary": "The train leaves. " * 60}
    tiny_models.write_rows(tgdga_run.data_directory / "long.jsonl", [*tiny_models.TRAINING_ROWS["tgdga"], long_row])
    data = {"train": "rows.jsonl", source_name: "long.jsonl"}
    with pytest.raises(InputError, match=r"The summary of .*long\.jsonl, line 5 has \d+ tokens, .* limit is 128"):
        tgdga_run.run_training({"save_steps": 1}, data=data)
    assert tgdga_run.list_checkpoints() == []
    tgdga_run.run_training({"max_steps": 3}, data=data, truncation=True)
    assert "checkpoint-3" in tgdga_run.list_checkpoints()


def test_denormal_mode_is_restored(tgdga_run):
    def is_flushing():
        return sys.float_info.min / 2 == 0

    tgdga_run.run_training({"max_steps": 1})
    assert not is_flushing()
    with flush_denormals():
        assert is_flushing()
        with pytest.raises(InputError):
            tgdga_run.run_training({"max_steps": 0})
        assert is_flushing()
    assert not is_flushing()


@pytest.mark.slow
@pytest.mark.parametrize(("backbone", "lora"), [("bart", None), ("t5", LORA)])
def test_tgdga_recipe_memorizes_training_rows(tgdga_run, backbones, backbone, lora):
    model_directory = tgdga_run.run_training(
        OVERFITTING_OPTIONS | {"max_steps": 90, "learning_rate": 0.02},
        backbone=backbones[backbone],
        model=tiny_models.SMALL_LAYERS,
        lora=lora,
        generation={"num_beams": 2},
    )
    summarizer = pipeline("summarization", model=model_directory)
    assert summarizer.model.generation_config.num_beams == 2
    assert summarizer.model.config.use_cache
    assert summarizer(tiny_models.DIALOGUES[1])[0]["summary_text"] == tiny_models.SUMMARIES[1]


@pytest.mark.slow
def test_memsum_recipe_memorizes_training_rows(memsum_run, backbones):
    pairs = zip(tiny_models.CLUSTERS, tiny_models.SUMMARIES, strict=True)
    memsum_run.write_rows([{**cluster, "summary": summary} for cluster, summary in pairs])
    options = OVERFITTING_OPTIONS | {"learning_rate": 0.02}
    model_directory = memsum_run.run_training(
        options | {"max_steps": 130},
        backbone=backbones["bart"],
        model=tiny_models.SMALL_MEMORY,
        memory={"data": "rows.jsonl", "training": options | {"max_steps": 60}},
        lora=LORA,
    )
    summarizer = pipeline("summarization", model=model_directory)
    assert summarizer(tiny_models.CLUSTERS[2])[0]["summary_text"] == tiny_models.SUMMARIES[2]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("recipe_name", "row_type"),
    [("tgdga", "tgdga"), ("pointer-generator", "tgdga"), ("pointer-generator", "memsum"), ("memsum", "memsum")],
)
def test_from_scratch_recipe_learns_training_rows(tgdga_run, recipe_name, row_type):
    sections = load_recipe(RECIPE_DIRECTORY / f"scratch-{recipe_name}.yaml").model_dump(exclude={"training", "data"})
    sections["backbone_options"] |= {"hidden_size": 32, "dropout": 0.0}
    sections["generation"] = {"max_length": 30}
    if recipe_name == "memsum":
        sections["memory"] = {"data": "rows.jsonl", "training": {"max_steps": 20, "learning_rate": 0.01}}
        sections["model"]["least_fill"] = 0
    # The vocabulary is learned from words of at least 20 distinct inputs.
    rows = [build_row_variant(row, number) for number in range(20) for row in tiny_models.TRAINING_ROWS[row_type]]
    tgdga_run.write_rows(rows)
    model_directory = tgdga_run.run_training(OVERFITTING_OPTIONS | {"max_steps": 60, "learning_rate": 0.02}, **sections)
    summarizer = pipeline("summarization", model=model_directory)
    assert summarizer.model.config.model_type == sections["architecture"]
    assert summarizer(rows[2].get("dialogue", rows[2]))[0]["summary_text"].startswith(rows[2]["summary"])


@pytest.mark.cuda
@pytest.mark.parametrize(("precision", "dtype"), [("bf16", torch.bfloat16), ("fp16", torch.float16)])
@pytest.mark.parametrize("architecture", ["tgdga", "memsum"])
def test_cuda_trains_and_generates_in_half_precision(request, backbones, architecture, precision, dtype, lora):
    run = request.getfixturevalue(f"{architecture}_run")
    sections = {"model": tiny_models.SMALL_LAYERS}
    if architecture == "memsum":
        sections = {"model": tiny_models.SMALL_MEMORY, "memory": {"data": "rows.jsonl", "training": {"max_steps": 5}}}
        sections["data"] = {"train": ["rows.jsonl", {"file": "rows.jsonl", "follow_reading": True}]}
    options = {
        "use_cpu": False,
        precision: True,
        "logging_steps": 10,
        "save_steps": 30,
        "lr_scheduler_type": "constant",
    }
    for step_count in (30, 60):
        model_directory = run.run_training(
            options | {"max_steps": step_count}, backbone=backbones["bart"], lora=lora, **sections
        )
    losses = run.read_history(60, "loss")
    assert losses[60] < 0.9 * losses[10]

    summarizer = pipeline("summarization", model=model_directory, device="cuda", dtype=dtype)
    texts = tiny_models.CLUSTERS if architecture == "memsum" else tiny_models.DIALOGUES
    inputs = summarizer.tokenizer(texts, padding=True, return_tensors="pt").to("cuda")
    outputs = summarizer.model.generate(**inputs, return_dict_in_generate=True, output_scores=True)
    assert outputs.sequences_scores.isfinite().all()
    assert all(result["summary_text"] for result in summarizer(texts))


def test_run_recipe_uploads_only_final_model(tgdga_run, tmp_path, monkeypatch, lora):
    with serve_fake_hub(tmp_path / "cache") as hub, monkeypatch.context() as patch:
        patch.setattr("huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT", 10**15)  # overflows unless it is bounded
        hub.repos["models/org/tuned"] = {"config.json": b"{}"}
        directory = tgdga_run.run_training({"push_to_hub": True, "hub_model_id": "org/tuned"}, lora=lora)
    assert hub.repos["models/org/tuned"] == {path.name: path.read_bytes() for path in directory.iterdir()}


def test_run_recipe_rejects_invalid_repo_id_before_first_step(tgdga_run):
    with pytest.raises(InputError, match="Repo id"):
        tgdga_run.run_training({"push_to_hub": True, "hub_model_id": "a/b/c"})
    assert tgdga_run.list_checkpoints() == []


def test_run_recipe_does_not_upload_unfiltered_topics(tgdga_run, tmp_path):
    released_directory = str(Path(__file__).parents[1] / "released/tgdga-lstm")  # its card is from release 0.1.0
    training = {"push_to_hub": True, "hub_model_id": "org/tuned"}
    with serve_fake_hub(tmp_path / "cache") as hub, pytest.raises(InputError, match="topic table"):
        tgdga_run.run_training(training, backbone=released_directory)
    assert (hub.request_paths, tgdga_run.list_checkpoints()) == ([], [])
