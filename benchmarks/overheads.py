"""The overhead of tgdga over its backbone: at startup, in preprocessing, and in a training step."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

import torch
from peft import LoraConfig, get_peft_model
from peft.helpers import disable_input_dtype_casting
from preparation import prepare_model_paths
from systems import BART_ID
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer, pipeline

import modeling_tgdga
from modeling_tgdga.finetuning.lora import add_lora
from modeling_tgdga.utils.devices import supports_bf16

CHAT_PATH = Path(__file__).parents[1] / "examples/chat.txt"
BASELINE_SCRIPT = """from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
tokenizer = AutoTokenizer.from_pretrained({model_directory!r})
model = AutoModelForSeq2SeqLM.from_pretrained({model_directory!r})
inputs = tokenizer(open({chat_path!r}).read(), return_tensors="pt")
print(tokenizer.decode(model.generate(**inputs, bad_words_ids=[[0, 0]])[0]))"""
# A child process inherits its parent's peak memory, so a small intermediate process starts and measures each command.
MEASUREMENT_SCRIPT = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20)"""
RECIPE_SETTINGS = {"tgdga-samsum": (8, 32), "memsum-news": (4, 16)}  # the batch size and the LoRA rank


def measure_startup(arguments):
    """Time new processes, with the files in the page cache."""
    backbone_directory = prepare_model_paths("tgdga-samsum", arguments.work).backbone_directory
    baseline_script = BASELINE_SCRIPT.format(model_directory=backbone_directory, chat_path=str(CHAT_PATH))
    executable = Path(sys.executable).with_name("tgdga")
    commands = {
        "tgdga --help": [executable, "--help"],
        "tgdga summarize chat.txt": [executable, "summarize", CHAT_PATH],
        "minimal Transformers script": [sys.executable, "-c", baseline_script],
    }
    measurements = {name: [] for name in commands}
    for _ in range(1 + 2 * arguments.rounds):
        for name, command in commands.items():
            output = subprocess.check_output([sys.executable, "-c", MEASUREMENT_SCRIPT, *command])
            measurements[name].append(map(float, output.split()))
    for name, samples in measurements.items():
        seconds, peak_gigabytes = map(statistics.median, zip(*samples, strict=True))
        print(f"{name:<30} {seconds:6.2f} s {peak_gigabytes:5.2f} GB")


def measure_preprocessing(arguments):
    """Print the fraction of the pipeline's time that parsing and tokenization take."""
    for name, (inputs, _) in _get_examples(arguments).items():
        summarizer = pipeline("summarization", model=modeling_tgdga.checkpoint(name), device="cpu")
        summarizer(inputs[-1])
        preprocessing_seconds = _measure_seconds(list, map(summarizer.preprocess, inputs))
        print(f"{name:<14} {preprocessing_seconds / _measure_seconds(summarizer, inputs):.1%}")


def measure_training_steps(arguments):
    """Time steps with each recipe's batch size and rank, against the backbone with the same LoRA and precision."""
    torch.set_flush_denormal(True)
    for name, (inputs, summaries) in _get_examples(arguments).items():
        batch_size, rank = RECIPE_SETTINGS[name]
        model_directory = modeling_tgdga.checkpoint(name)
        tokenizer = AutoTokenizer.from_pretrained(model_directory)
        model = AutoModel.from_pretrained(model_directory, attn_implementation="eager")
        dropout = model.backbone.config.dropout
        baseline = AutoModelForSeq2SeqLM.from_pretrained(BART_ID, dropout=dropout, attn_implementation="eager")
        run_step = _create_step_function(add_lora(model, rank, 2 * rank), model.backbone)
        lora_config = LoraConfig(r=rank, target_modules="all-linear")
        run_baseline_step = _create_step_function(get_peft_model(baseline, lora_config), baseline)
        durations = []
        for start in range(0, min(len(inputs), batch_size * (1 + 2 * arguments.rounds)), batch_size):
            rows = slice(start, start + batch_size)
            batch = tokenizer(inputs[rows], text_target=summaries[rows], padding=True, return_tensors="pt")
            batch["labels"][batch["labels"] == tokenizer.pad_token_id] = -100
            seconds, output = run_step(**batch)
            source_ids = output.source_ids  # for MemSum, only the selected tokens
            baseline_seconds, _ = run_baseline_step(
                input_ids=source_ids, attention_mask=source_ids != tokenizer.pad_token_id, labels=batch["labels"]
            )
            durations.append((seconds, baseline_seconds))
        seconds, baseline_seconds = map(statistics.mean, zip(*durations[1:], strict=True))  # without the warm-up step
        print(
            f"{name:<14} {seconds:.2f} s per step, backbone {baseline_seconds:.2f} s: {seconds / baseline_seconds:.2f}x"
        )


def _create_step_function(peft_model, backbone):
    uses_bf16 = supports_bf16(torch.device("cpu"))
    for parameter in backbone.parameters():
        if uses_bf16 and not parameter.requires_grad:
            parameter.data = parameter.data.bfloat16()
    trainable_parameters = [parameter for parameter in peft_model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(trainable_parameters, 1e-5, fused=True)

    def run_step(**batch):
        start = time.perf_counter()
        with torch.autocast("cpu", enabled=uses_bf16), disable_input_dtype_casting(peft_model):
            output = peft_model.train()(**batch, use_cache=False)
        output.loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return time.perf_counter() - start, output

    return run_step


def _get_examples(arguments):
    """Return the inputs and the reference summaries for each checkpoint."""
    dialogues = [row["dialogue"] for row in arguments.dialogue_rows]
    clusters = [{"documents": row["documents"]} for row in arguments.cluster_rows]
    return {
        "tgdga-samsum": (dialogues, [row["summary"] for row in arguments.dialogue_rows]),
        "memsum-news": (clusters, [row["summary"] for row in arguments.cluster_rows]),
    }


def _measure_seconds(function, argument):
    start = time.perf_counter()
    function(argument)
    return time.perf_counter() - start
