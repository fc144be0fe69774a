"""The Ray Data and `datasets.map` recipes of docs/guides/batch_inference.md, with a tiny model."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from modeling_tgdga.summarization.loading import load_pipeline
from support.tiny_models import DIALOGUES

GUIDE_PATH = Path(__file__).parents[2] / "docs/guides/batch_inference.md"
INPUTS = [*DIALOGUES, None, "", *DIALOGUES]

# Without these settings, Ray contacts other hosts to find its address, its cloud provider and its accelerators.
RAY_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system: use the loopback address
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_DATA_USAGE_DISABLED": "1",
}
RAY_BOOTSTRAP_CONFIG = "provider: {type: local}"  # Ray otherwise queries metadata services, even without statistics
RAY_SETUP = """
ray.init(
    address="local", num_cpus=2, num_gpus=0, resources={"TPU": 0}, include_dashboard=False, object_store_memory=10**8
)

class CrashingSummarizer(Summarizer):
    def __call__(self, table):
        if 7 in table["id"].to_pylist() and not marker_path.exists():
            marker_path.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().__call__(table)
"""


@pytest.fixture
def expected_rows(tgdga_directory, tmp_path):
    pq.write_table(pa.table({"id": range(len(INPUTS)), "dialogue": INPUTS}), tmp_path / "rows.parquet")
    results = load_pipeline(tgdga_directory)(INPUTS, keep_going=True)
    assert sum("error" in result for result in results) == 2
    return [
        {"id": index, "summary_text": result.get("summary_text", ""), "error": result.get("error", "")}
        for index, result in enumerate(results)
    ]


def read_recipe(heading, model_directory):
    code = re.search(rf"## {heading}\n.*?```python\n(.*?)```", GUIDE_PATH.read_text("utf-8"), re.DOTALL)[1]
    return re.sub(r'"tgdga-\w+"', lambda _: repr(model_directory), code).replace("batch_size=256", "batch_size=2")


def test_datasets_recipe_summarizes_all_rows(tgdga_directory, expected_rows, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    namespace = {"__name__": "__main__"}
    exec(read_recipe("`datasets.map`", tgdga_directory), namespace)
    assert namespace["summaries"].remove_columns("dialogue").to_list() == expected_rows


@pytest.mark.slow
@pytest.mark.subprocess
def test_ray_recipe_writes_rows_once_after_worker_is_killed(tgdga_directory, expected_rows, tmp_path):
    definitions, _, job = read_recipe("Ray Data", tgdga_directory).rpartition("\n\n\n")
    marker_path = tmp_path / "killed"
    imports = f"import os, pathlib, signal\nmarker_path = pathlib.Path({str(marker_path)!r})"
    job = job.replace("Summarizer,", "CrashingSummarizer,").replace("size=4", "size=1").replace("cpus=2", "cpus=1")
    (tmp_path / "ray_bootstrap_config.yaml").write_text(RAY_BOOTSTRAP_CONFIG)
    with tempfile.TemporaryDirectory() as ray_directory:  # `tmp_path` is too long for the path of a Unix socket
        environment = {**os.environ, **RAY_ENVIRONMENT, "HOME": str(tmp_path), "RAY_TMPDIR": ray_directory}
        command = [sys.executable, "-c", "\n".join([imports, definitions, RAY_SETUP, job])]
        process = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600)
    assert process.returncode == 0, process.stderr
    assert marker_path.exists()
    assert pq.read_table(tmp_path / "summaries").sort_by("id").to_pylist() == expected_rows
