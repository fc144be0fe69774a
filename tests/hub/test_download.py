import socket
from pathlib import Path

import pytest
from huggingface_hub import constants, get_session

from modeling_tgdga.errors import ModelNotFoundError
from modeling_tgdga.hub.download import download_model
from modeling_tgdga.utils import hub_timeouts

FILES = {"config.json": b"{}", "model.safetensors": b"weights", "pytorch_model.bin": b"pickle", "modeling.py": b""}


@pytest.fixture(autouse=True)
def repository(hub, monkeypatch):
    hub.repos["models/org/model"] = FILES
    monkeypatch.setattr("huggingface_hub.utils._http.time.sleep", lambda seconds: None)  # the delay between retries


def test_download_model_fetches_no_pickle_or_code():
    assert {path.name for path in Path(download_model("org/model")).iterdir()} == {"config.json", "model.safetensors"}


def test_download_model_sends_no_local_path(hub, tmp_path):
    assert download_model(str(tmp_path)) == str(tmp_path)
    with pytest.raises(ModelNotFoundError, match="does not exist"):
        download_model(str(tmp_path / "missing"))
    assert hub.request_paths == []


@pytest.mark.parametrize("path_part", ["/api/", "/tree/", "/resolve/"])
@pytest.mark.parametrize(
    ("status", "headers", "expected_message"),
    [
        (404, {"X_Error_Code": "RepoNotFound"}, r"not found \(HTTP 404\)"),
        (403, {"X_Error_Code": "GatedRepo"}, "is gated"),
        (401, {"X_Error_Code": "GatedRepo"}, "is gated"),
        (401, {"X_Error_Code": "RepoNotFound"}, r"private or does not exist \(HTTP 401\)"),
        (401, {"X_Error_Message": "Invalid credentials in Authorization header"}, r"token is invalid \(HTTP 401\)"),
        (429, {}, r"rate limit was exceeded \(HTTP 429\)"),
        (503, {}, "HTTP 503"),
    ],
)
def test_download_model_names_http_failure(hub, path_part, status, headers, expected_message):
    hub.set_failure(path_part, status, **headers)
    with pytest.raises(ModelNotFoundError, match=expected_message) as error:
        download_model("org/model", "backbone")
    assert error.value.parameter == "backbone"


@pytest.mark.parametrize("path_part", ["/api/", "/tree/", "/resolve/"])
def test_download_model_times_out_on_silent_server(hub, monkeypatch, path_part):
    hub.set_failure(path_part, None)
    monkeypatch.setattr(hub_timeouts, "_MAX_FILE_TIMEOUT", 0.05)
    monkeypatch.setattr(hub_timeouts, "_MAX_API_TIMEOUT", 0.2)
    with pytest.raises(ModelNotFoundError, match=r"timed out.*hf download org/model"):
        download_model("org/model")


def test_download_model_bounds_overflowing_timeouts(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10**15)
    monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 10**15)
    request_hooks = list(get_session().event_hooks["request"])
    assert Path(download_model("org/model"), "model.safetensors").read_bytes() == b"weights"
    assert get_session().event_hooks["request"] == request_hooks


def test_download_model_names_offline_mode(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(ModelNotFoundError, match="HF_HUB_OFFLINE"):
        download_model("org/model")


def test_download_model_names_refused_connection(monkeypatch):
    with socket.socket() as unused_socket:
        unused_socket.bind(("127.0.0.1", 0))  # it does not listen
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{unused_socket.getsockname()[1]}")
        with pytest.raises(ModelNotFoundError, match=r"connection failed.*offline"):
            download_model("org/model")


@pytest.mark.parametrize("status", [429, None])
def test_download_model_uses_cache_when_server_fails(hub, monkeypatch, status):
    directory = download_model("org/model")
    hub.set_failure("/", status)
    monkeypatch.setattr(hub_timeouts, "_MAX_API_TIMEOUT", 0.1)
    assert download_model("org/model") == directory
