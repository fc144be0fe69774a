import pytest

from support.fake_hub import serve_fake_hub


@pytest.fixture
def hub(tmp_path_factory):
    with serve_fake_hub(tmp_path_factory.mktemp("hub_cache")) as server:
        yield server
