"""The package as pip installs it, outside the repository."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from support.live_server import TIMEOUT, get_metric, wait_until
from support.tiny_models import DIALOGUES

pytestmark = [pytest.mark.slow, pytest.mark.subprocess, pytest.mark.xdist_group("installation")]

ROOT = Path(__file__).parents[2]
BUILD_FILE_NAMES = ("setup.py", "pyproject.toml", "README.md", "LICENSE", "LICENSE-WEIGHTS", ".gitignore")


def list_files(directory):
    paths = (path for path in (directory / "modeling_tgdga").rglob("*") if path.is_file())
    return {path.relative_to(directory) for path in paths if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    """Build a wheel from a git URL of the working tree, and install it. The dependencies are this interpreter's."""
    directory = tmp_path_factory.mktemp("installation")
    repository = directory / "repository"
    for name in (*BUILD_FILE_NAMES, *list_files(ROOT)):
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        # Compressing the weights would take most of the time.
        shutil.copy(os.devnull if Path(name).suffix == ".safetensors" else ROOT / name, repository / name)
    git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    offline_flags = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    for command in (
        [*git, "init", "--quiet"],
        [*git, "add", "."],
        [*git, "commit", "--quiet", "--no-gpg-sign", "--message", "Add the package"],
        [*pip, "wheel", *offline_flags, "--wheel-dir", directory, f"git+{repository.as_uri()}"],
    ):
        subprocess.run(command, check=True)
    (wheel_path,) = directory.glob("*.whl")
    subprocess.run([*pip, "install", *offline_flags, "--no-compile", "-t", directory / "site", wheel_path], check=True)
    return directory / "site"


def start_command(site_directory, *arguments):
    environment = {**os.environ, "PYTHONPATH": str(site_directory), "TGDGA_API_KEY": ""}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [site_directory / "bin/tgdga", *arguments]
    return subprocess.Popen(command, cwd=site_directory.parent, env=environment, text=True, **pipes)


def is_stopping(client):
    try:
        client.get("/health")
    except httpx2.TransportError:
        return True
    return False


def test_wheel_has_every_file_of_package(site_directory):
    assert list_files(site_directory) == list_files(ROOT)


def test_installed_server_matches_summarize_and_drains_after_sigterm(site_directory, tgdga_directory):
    meeting = "\n".join(DIALOGUES * 2)
    summarize = start_command(site_directory, "summarize", "-", "--json", "--model", tgdga_directory)
    expected_output, errors = summarize.communicate(meeting, timeout=5 * TIMEOUT)
    assert (summarize.returncode, errors) == (0, "")

    server = start_command(site_directory, "serve", "--port", "0", "--model", tgdga_directory)
    try:
        prefix, _, url = server.stderr.readline().strip().rpartition(" ")
        assert (prefix, url.rpartition(":")[0]) == ("tgdga: serving on", "http://127.0.0.1")
        with httpx2.Client(base_url=url, timeout=TIMEOUT, trust_env=False) as client:
            assert "Drop files here" in client.get("/").text

            def iterate_body():
                yield b'{"inputs": '
                wait_until(lambda: get_metric(client, "tgdga_active_requests") == 1)
                server.send_signal(signal.SIGTERM)
                wait_until(lambda: is_stopping(client))
                yield json.dumps(meeting).encode() + b"}"

            assert client.post("/summarize", content=iterate_body()).json() == json.loads(expected_output)
        assert (*server.communicate(timeout=TIMEOUT), server.returncode) == ("", "", 0)
    finally:
        server.kill()
