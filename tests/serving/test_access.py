import pytest
from huggingface_hub import InferenceClient

from support.live_server import run_server

pytestmark = pytest.mark.xdist_group("access")

API_KEY = "0123456789abcdef"
BODY = {"inputs": "Ana: Hello"}


@pytest.fixture(scope="module")
def protected_client(scripted_summarizers):
    with run_server(scripted_summarizers, api_key=API_KEY, allowed_hosts=frozenset({"team.example"})) as client:
        yield client


@pytest.mark.parametrize(
    ("headers", "expected_status"),
    [
        ({"Host": "LOCALHOST:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "other.example@localhost"}, 403),
        ({"Host": "192.0.2.1"}, 403),
        ({"Host": "[::1"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:3000"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_must_name_server(scripted_client, headers, expected_status):
    assert scripted_client.post("/", json=BODY, headers=headers).status_code == expected_status
    assert scripted_client.get("/", headers=headers).status_code == expected_status


@pytest.mark.parametrize(
    ("headers", "expected_status"),
    [
        ({"Host": "192.0.2.1:8000"}, 200),
        ({"Host": "team.example"}, 200),
        ({"Origin": "https://team.example"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Authorization": ""}, 401),
        ({"Authorization": f"Bearer {API_KEY[:-1]}"}, 401),
        ({"Authorization": "Bearer é".encode()}, 401),
    ],
)
def test_server_with_key_checks_key_and_host(protected_client, headers, expected_status):
    response = protected_client.post("/", json=BODY, headers={"Authorization": f"Bearer {API_KEY}", **headers})
    assert response.status_code == expected_status


def test_only_static_routes_need_no_key(protected_client):
    statuses = [protected_client.get(path).status_code for path in ("/", "/health", "/openapi.json", "/metrics")]
    assert statuses == [200, 200, 200, 401]
    assert InferenceClient(protected_client.url, token=API_KEY).summarization("Ana: Hi.").summary_text == "Ana: Hi."
