import json

import pytest
from huggingface_hub import InferenceClient
from huggingface_hub.errors import HfHubHTTPError
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling_tgdga.serving.schemas import Parameters
from modeling_tgdga.summarization.loading import load_pipeline
from support.live_server import get_metric, run_server
from support.tiny_models import CLUSTERS, DIALOGUES

pytestmark = pytest.mark.xdist_group("routes")

CHAT = DIALOGUES[0]


def test_inference_client_gets_pipeline_summary(client, summarizers):
    inference_client = InferenceClient(client.url, token="unused")
    assert inference_client.summarization(CHAT).summary_text == summarizers[0](CHAT)[0]["summary_text"]
    options = {"max_new_tokens": 3, "num_beams": 2}
    output = inference_client.summarization(CHAT, truncation="longest_first", generate_parameters=options)
    assert output.summary_text == summarizers[0](CHAT, **options)[0]["summary_text"]
    with pytest.raises(HfHubHTTPError, match="conversation is empty"):
        inference_client.summarization(" ")


def test_summarize_returns_full_results_in_order(client, summarizers):
    turns = [{"speaker": "Ana", "text": "Did you buy the two train tickets?"}]
    chat_results = summarizers[0]([CHAT, turns], max_words=9)
    (cluster_result,) = summarizers[1](CLUSTERS[2], max_words=9)
    body = {"inputs": [CHAT, CLUSTERS[2], turns], "parameters": {"max_words": 9}}
    assert client.post("/summarize", json=body).json() == [chat_results[0], cluster_result, chat_results[1]]
    assert client.post("/summarize", json={**body, "inputs": turns}).json() == chat_results[1]


def test_summarize_answers_query_of_input_or_request(scripted_client):
    for body in (
        {"inputs": CHAT, "parameters": {"query": "Who buys?"}},
        {"inputs": {"dialogue": CHAT, "query": "Who buys?"}, "parameters": {"query": "Why?"}},
    ):
        assert scripted_client.post("/summarize", json=body).json()["answered"] is True


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"Ana: Hello", "not valid JSON"),
        (b'{"inputs": "\xff"}', "can't decode"),
        (b"[" * 5000, "nested too deeply"),
        ({"text": CHAT}, "no `inputs`"),
        ({"inputs": []}, "empty"),
        ({"inputs": [CHAT, ""]}, "Input 2 of 2: The conversation is empty"),
        ({"inputs": [CHAT] * 257}, "the limit is 256"),
        ({"inputs": {"documents": [1]}}, "The cluster is"),
        ({"inputs": CHAT, "parameters": {"model": "other"}}, "`parameters.model`"),
        ({"inputs": CHAT, "parameters": {"max_words": True}}, "`parameters.max_words`"),
        ({"inputs": CHAT, "parameters": {"generate_parameters": {"num_beams": 99}}}, "less than or equal to 8"),
        ({"inputs": CHAT, "parameters": {"max_length": 500}}, "must be below 128"),
        ({"inputs": CHAT, "parameters": {"query": "Who?"}}, "trained on minutes"),
        ({"inputs": CLUSTERS[0], "parameters": {"since": "9:00"}}, "`since` applies to a conversation"),
    ],
)
def test_invalid_request_gets_422_with_cause(client, body, cause):
    response = client.post("/", content=body if isinstance(body, bytes) else json.dumps(body))
    assert response.status_code == 422
    assert cause in response.json()["error"]


KEYS = st.sampled_from(["documents", "dialogue", "messages", "speaker", "text", "query", "triples", "time"])
SCALARS = (
    st.none() | st.booleans() | st.integers(-1, 9) | st.floats() | st.sampled_from([CHAT, "", "\ud800", "\0", "a"])
)
VALUES = st.recursive(SCALARS, lambda values: st.lists(values, max_size=3) | st.dictionaries(KEYS, values, max_size=3))


@settings(max_examples=80)
@given(st.just(CHAT) | VALUES, st.dictionaries(st.sampled_from(list(Parameters.model_fields)), SCALARS, max_size=1))
def test_arbitrary_json_is_summarized_or_refused(scripted_client, inputs, parameters):
    response = scripted_client.post("/summarize", content=json.dumps({"inputs": inputs, "parameters": parameters}))
    assert response.status_code in (200, 422)


def test_report_streams_progress_before_documents(scripted_client):
    response = scripted_client.post("/report", json={"inputs": "\n".join(DIALOGUES * 10)})
    *events, last_event = map(json.loads, response.text.splitlines())
    first_round = [event["progress"] for event in events if event["progress"]["round"] == 1]
    assert first_round[0]["completed"] == 0 < first_round[1]["completed"] < first_round[-1]["completed"]
    assert first_round[-1]["completed"] == first_round[-1]["total"]
    assert last_event["report"]["counts"] == {"turns": 120, "speakers": 7}


def test_server_with_plain_checkpoint_summarizes_but_refuses_report(backbones):
    summarizer = load_pipeline(backbones["t5"])
    with run_server([summarizer]) as client:
        assert client.post("/summarize", json={"inputs": CHAT}).json() == summarizer(CHAT)[0]
        assert "plain BART or T5" in client.post("/report", json={"inputs": CHAT}).json()["error"]


def test_server_without_cluster_model_refuses_documents(summarizers):
    with run_server(summarizers[:1]) as client:
        assert "without a model for documents" in client.post("/", json={"inputs": CLUSTERS[0]}).json()["error"]


def test_openapi_schema_defines_all_references(client):
    response = client.get("/openapi.json")
    references = {text.partition('"')[0] for text in response.text.split("#/components/schemas/")[1:]}
    assert {"JsonRequest", "FormRequest", "Error"} < references <= response.json()["components"]["schemas"].keys()


def test_metrics_count_routes_without_client_text(client):
    assert client.get("/health").json()["status"] == "ok"
    assert client.get("/secret-path").status_code == 404
    assert get_metric(client, "tgdga_requests_total", route="/health", status="200") == 1
    assert "secret-path" not in client.get("/metrics").text
