import socket
import sys

import pytest

from modeling_tgdga.cli.commands import serve

pytestmark = pytest.mark.usefixtures("forbid_model_loading")


@pytest.mark.parametrize(
    ("host", "api_key", "cause"),
    [
        ("0.0.0.0", "", "requires an API key; set TGDGA_API_KEY"),
        ("::", " ", "requires an API key"),
        ("192.0.2.1", "short", "16 or more"),
    ],
)
def test_serve_refuses_other_address_without_key(run_cli_expecting_error, monkeypatch, host, api_key, cause):
    monkeypatch.setattr(serve, "_open_listener", lambda *arguments: pytest.fail("A socket was opened."))
    monkeypatch.setenv("TGDGA_API_KEY", api_key)
    assert cause in run_cli_expecting_error("serve", "--host", host)


def test_serve_reports_port_in_use(run_cli_expecting_error):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        line = run_cli_expecting_error("serve", "--port", listener.getsockname()[1])
    assert line.startswith("tgdga: Cannot listen on 127.0.0.1")
    assert line.endswith("(see --port)")


def test_serve_names_missing_extra(run_cli_expecting_error, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "requires uvicorn; install tgdga again with its `serving` extra" in run_cli_expecting_error("serve")
