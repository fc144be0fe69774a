import logging

from support.live_server import run_server
from support.scripted_pipeline import build_scripted_pipeline

SECRET = "Quillon"
CHAT = f"Ana: The café deal with {SECRET} closes on Friday.\nBen: I will tell the board."


def test_log_has_no_input_and_client_gets_warnings(tgdga_directory, caplog):
    def generate_text(source):
        logging.getLogger("library").warning("Generating for %s", source)
        if "board" in source:
            raise RuntimeError(source)
        return "It closes."

    caplog.set_level(logging.DEBUG)
    with run_server([build_scripted_pipeline(tgdga_directory, generate_text)]) as client:
        legacy_file = (f"{SECRET}.txt", CHAT.replace("board", "team").encode("cp1252"))
        (result,) = client.post("/", files={"files": legacy_file}).json()
        invalid_response = client.post("/", json={"inputs": {"documents": {SECRET: 1}}})
        failed_response = client.post("/", json={"inputs": CHAT})
    assert "decoded as Windows-1252" in result["warnings"][0]
    assert (invalid_response.status_code, failed_response.status_code) == (422, 500)
    assert "RuntimeError" in caplog.text
    assert SECRET not in caplog.text + failed_response.text
