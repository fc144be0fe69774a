import gc
import logging

import pytest
import torch
import transformers
from hypothesis import settings
from transformers import AutoModel

from modeling_tgdga import save_recurrent_backbone
from modeling_tgdga.cli import main
from support import tiny_models

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Exclude the imported libraries from garbage collection, which each Trainer run triggers several times."""
    gc.freeze()


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("no CUDA device")


class DeprecationHandler(logging.Handler):
    def emit(self, record):
        if "deprecat" in record.getMessage().lower():
            pytest.fail(record.getMessage())


@pytest.fixture(autouse=True, scope="session")
def strict_libraries():
    """Fail on the deprecations that Transformers only logs, and disable the usage reports of `datasets`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(transformers.logging.get_logger("transformers"), "handlers", [DeprecationHandler()])
        patch.setattr(transformers.logging, "set_verbosity_error", lambda: None)
        patch.setattr("datasets.config.HF_UPDATE_DOWNLOAD_COUNTS", False)
        yield


@pytest.fixture(scope="session")
def backbones(tmp_path_factory):
    directories = {name: str(tmp_path_factory.mktemp(name)) for name in ("bart", "t5")}
    tiny_models.save_bart(directories["bart"])
    tiny_models.save_t5(directories["t5"])
    for cell in ("lstm", "gru"):
        torch.manual_seed(0)
        sizes = {"vocab_size": 400, "hidden_size": 20, "dropout": 0.0}
        texts = tiny_models.DIALOGUES + tiny_models.SUMMARIES
        directories[cell] = save_recurrent_backbone(texts, tmp_path_factory.mktemp(cell), cell=cell, **sizes)
    return directories


def save_random_model(model, tokenizer, model_directory):
    tiny_models.randomize_added_layers(model).save_pretrained(model_directory)
    tokenizer.save_pretrained(model_directory)
    return str(model_directory)


@pytest.fixture(scope="session")
def tgdga_directory(backbones, tmp_path_factory):
    return save_random_model(*tiny_models.build_tgdga(backbones["bart"]), tmp_path_factory.mktemp("tgdga"))


@pytest.fixture(scope="session")
def memsum_directory(backbones, tmp_path_factory):
    return save_random_model(*tiny_models.build_memsum(backbones["bart"]), tmp_path_factory.mktemp("memsum"))


@pytest.fixture(params=["tgdga", "memsum"])
def model_directory(request):
    return request.getfixturevalue(f"{request.param}_directory")


@pytest.fixture
def model(model_directory):
    return AutoModel.from_pretrained(model_directory)


@pytest.fixture
def run_cli(capsys):
    """A function that runs `tgdga` in this process and returns its exit status, stdout and stderr."""

    def run_command(*arguments):
        capsys.readouterr()
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return run_command


@pytest.fixture
def run_cli_expecting_error(run_cli):
    """A function that runs a command which must fail with one line on stderr, and returns that line."""

    def run_command(*arguments):
        status, stdout, stderr = run_cli(*arguments)
        assert (status, stdout) == (1, "")
        (line,) = stderr.splitlines()
        return line

    return run_command
