"""Distributed runs and killed runs, compared with an uninterrupted run in one process."""

import json
import multiprocessing
import socket
import time

import pytest
import torch
from safetensors.torch import load_file
from torch.testing import assert_close

from modeling_tgdga.cli import main
from support import tiny_models

pytestmark = [
    pytest.mark.slow,
    pytest.mark.subprocess,
    pytest.mark.xdist_group("processes"),
    pytest.mark.skipif(torch.accelerator.is_available(), reason="compares processes on the CPU"),
]

TIMEOUT_SECONDS = 300
ROW_COUNT = 777  # more than one chunk for two processes, and odd
SGD_OPTIONS = {"use_cpu": True, "bf16": False, "optim": "sgd", "learning_rate": 0.1, "max_grad_norm": 0.0}
# The target of a child process is source code, because the child cannot import a function from a test module.
CHILD_SCRIPT = """
import os, sys
os.environ.update(environment)
sys.stdout = sys.stderr = open(log_path, "w", buffering=1)
sys.exit(main(arguments))
"""


def load_weights(directory):
    return load_file(directory / "run/model/model.safetensors")


@pytest.fixture(scope="module")
def start_command(tmp_path_factory):
    """Start `tgdga` in a child of a fork server, which imports the libraries once for all tests."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["modeling_tgdga.finetuning.runner", "modeling_tgdga.summarization.loading"])
    processes = []

    def start_process(arguments, **environment):
        log_path = tmp_path_factory.mktemp("process") / "output.log"
        variables = {"main": main, "arguments": list(map(str, arguments)), "environment": environment}
        process = context.Process(target=exec, args=(CHILD_SCRIPT, {**variables, "log_path": log_path}))
        process.start()
        processes.append(process)
        return process, log_path

    yield start_process
    for process in processes:
        process.kill()
        process.join()


@pytest.fixture
def run_two_processes(start_command):
    """Run a command with the environment that `accelerate launch` gives two processes on one machine."""

    def run_processes(*arguments):
        with socket.socket() as probe_socket:
            probe_socket.bind(("127.0.0.1", 0))
            port = probe_socket.getsockname()[1]
        environment = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
        children = [start_command(arguments, RANK=rank, LOCAL_RANK=rank, **environment) for rank in "01"]
        for process, _ in children:
            process.join(TIMEOUT_SECONDS)
        return [process.exitcode for process, _ in children], "".join(path.read_text() for _, path in children)

    return run_processes


@pytest.fixture
def run_until_killed(start_command):
    def run_process(should_kill, *arguments):
        process, log_path = start_command(arguments)
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not should_kill():
            assert process.is_alive(), log_path.read_text()
            assert time.monotonic() < deadline
            time.sleep(0.005)
        process.kill()
        process.join()

    return run_process


@pytest.mark.parametrize("architecture", ["tgdga", "memsum"])
def test_distributed_training_matches_single_process(run_cli, run_two_processes, backbones, tmp_path, architecture):
    def write_recipe(name, batch_size):
        training = {**SGD_OPTIONS, "max_steps": 3, "per_device_train_batch_size": batch_size}
        sections = {"training": training}
        if architecture == "memsum":
            sections |= {"lora": {"rank": 4, "alpha": 8}, "memory": {"data": "rows.jsonl", "training": training}}
        return tiny_models.write_recipe(tmp_path / name, architecture, backbones["bart"], **sections)

    assert run_cli(*write_recipe("single", 4))[0] == 0
    statuses, log = run_two_processes(*write_recipe("distributed", 2))
    assert statuses == [0, 0], log[-3000:]
    assert log.count("Saved the model") == 1
    tolerance = 2e-3 if architecture == "memsum" else 1e-5  # a LoRA run's delta stores the added layers in fp16
    assert_close(load_weights(tmp_path / "distributed"), load_weights(tmp_path / "single"), atol=tolerance, rtol=0)


def test_killed_training_resumes_to_identical_weights(run_cli, run_until_killed, backbones, tmp_path):
    sections = {
        # An epoch has 3 steps, so the run resumes in the middle of an epoch other than the first.
        "training": {"max_steps": 30, "save_steps": 5, "learning_rate": 0.01, "per_device_train_batch_size": 6},
        "backbone_options": {"dropout": 0.1},
    }
    reference_arguments = tiny_models.write_recipe(tmp_path / "reference", "tgdga", backbones["bart"], **sections)
    killed_arguments = tiny_models.write_recipe(tmp_path / "killed", "tgdga", backbones["bart"], **sections)
    run_until_killed((tmp_path / "killed/run/checkpoint-10").exists, *killed_arguments)
    assert not (tmp_path / "killed/run/model").exists()
    assert run_cli(*reference_arguments)[0] == run_cli(*killed_arguments)[0] == 0
    assert_close(load_weights(tmp_path / "killed"), load_weights(tmp_path / "reference"), atol=0, rtol=0)


def test_killed_bulk_run_resumes_in_two_processes(
    run_cli, run_until_killed, run_two_processes, tgdga_directory, tmp_path
):
    # Only every 16th row is long enough to need generation. The others are their own summaries.
    dialogues = [
        f"Ana: Call {number}." if number % 16 else f"{tiny_models.DIALOGUES[number % 3]} Call {number}."
        for number in range(ROW_COUNT)
    ]
    rows = [{"id": f"r{number}", "dialogue": dialogue} for number, dialogue in enumerate(dialogues)]
    rows[7]["dialogue"] = ""
    arguments = ("summarize", tiny_models.write_rows(tmp_path / "rows.jsonl", rows), "--model", tgdga_directory)
    output_path = tmp_path / "output.jsonl"
    expected_output = run_cli(*arguments)[1]
    assert [json.loads(line)["id"] for line in expected_output.splitlines()] == [row["id"] for row in rows]

    run_until_killed(lambda: output_path.exists() and output_path.stat().st_size, *arguments, "-o", output_path)
    assert len(output_path.read_text().splitlines()) < ROW_COUNT
    statuses, log = run_two_processes(*arguments, "-o", output_path)
    assert statuses == [1, 0], log[-3000:]
    assert log.count(f"1 of {ROW_COUNT} rows were not summarized") == 1
    assert output_path.read_text() == expected_output
