import pytest

from modeling_tgdga.summarization import loading
from support import tiny_models


@pytest.fixture
def chat_path(tmp_path):
    path = tmp_path / "chat.txt"
    path.write_text(tiny_models.DIALOGUES[0])
    return path


@pytest.fixture
def forbid_model_loading(monkeypatch):
    """Fail the test if `tgdga summarize` loads a model."""
    monkeypatch.setattr(loading, "load_pipeline", lambda *arguments: pytest.fail("A model was loaded."))
