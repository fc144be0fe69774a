from threading import Event

import pytest
from langchain_huggingface import HuggingFacePipeline
from transformers import TextIteratorStreamer, pipeline
from transformers.generation import BaseStreamer

from modeling_tgdga.errors import InputError
from modeling_tgdga.summarization import streaming
from support import tiny_models
from support.scripted_pipeline import ForcedText, build_scripted_pipeline

CHAT = "Żaneta: Did you buy the tickets?\nbob: Yes, two train tickets."


class TokenRecorder(BaseStreamer):
    def __init__(self):
        self.token_ids = []
        self.end_count = 0

    def put(self, value):
        self.token_ids += value.flatten().tolist()

    def end(self):
        self.end_count += 1


@pytest.fixture(scope="module")
def summarizer(tgdga_directory):
    return pipeline("summarization", model=tgdga_directory, name_guard=False, quantize=False)


@pytest.fixture
def streamer(summarizer):
    """Iterating raises `queue.Empty` if the stream has not ended."""
    return TextIteratorStreamer(summarizer.tokenizer, skip_prompt=True, timeout=0.01)


@pytest.fixture
def forced_options(summarizer):
    processor = ForcedText(summarizer.tokenizer, "Bob has two tickets for Person1.")
    return {"logits_processor": [processor], "max_length": 60}


@pytest.mark.parametrize("num_beams", [1, 4])
def test_stream_shows_real_labels(summarizer, streamer, forced_options, num_beams):
    (result,) = summarizer(CHAT, streamer=streamer, num_beams=num_beams, **forced_options)
    assert "".join(streamer) == result["summary_text"] == "bob has two tickets for Żaneta."


def test_stream_delivers_words_during_greedy_search(summarizer, streamer, forced_options):
    queue_sizes = []

    def record_queue_size(input_ids, scores):
        queue_sizes.append(streamer.text_queue.qsize())
        return scores

    forced_options["logits_processor"].append(record_queue_size)
    summarizer(CHAT, streamer=streamer, num_beams=1, **forced_options)
    assert sorted(set(queue_sizes)) == [0, 1, 2, 3, 4, 5]


def test_token_streamer_receives_start_token_and_real_labels(summarizer, forced_options):
    recorder = TokenRecorder()
    summarizer(CHAT, streamer=recorder, num_beams=1, **forced_options)
    assert recorder.token_ids[0] == summarizer.model.generation_config.decoder_start_token_id
    assert summarizer.tokenizer.decode(recorder.token_ids[1:]) == "bob has two tickets for Żaneta."
    assert recorder.end_count == 1


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("Ana: See you at six", {}),
        ("\n".join(tiny_models.DIALOGUES * 2), {}),
        (CHAT, {"max_length": 6}),
        (CHAT, {"max_words": 1}),
        (CHAT, {"num_return_sequences": 2, "num_beams": 2}),
    ],
    ids=["verbatim", "long", "truncated", "max_words", "several_sequences"],
)
def test_stream_equals_summary_text(summarizer, streamer, source, options):
    results = summarizer(source, streamer=streamer, **{"num_beams": 1, **options})
    assert "".join(streamer) == results[0]["summary_text"] != ""
    assert streamer.text_queue.empty()


def test_stream_ends_once_per_input(summarizer, streamer):
    first, _, third = summarizer([CHAT, "", "Ana: ok"], streamer=streamer, num_beams=1, keep_going=True)
    assert ["".join(streamer) for _ in range(3)] == [first["summary_text"], "", third["summary_text"]]
    assert streamer.text_queue.empty()


@pytest.mark.parametrize(
    ("source", "options"), [("", {}), (CHAT, {"max_words": 0}), (CHAT, {"max_lenght": 5, "num_beams": 1})]
)
def test_stream_ends_on_error(summarizer, streamer, source, options):
    with pytest.raises(ValueError, match=r"empty|max_words|max_lenght"):
        summarizer(source, generate_kwargs={"streamer": streamer}, **options)
    assert "".join(streamer) == ""
    assert streamer.text_queue.empty()


def test_stream_ends_on_error_in_run_single(summarizer, streamer):
    with pytest.raises(InputError):
        summarizer.run_single("", {}, {"streamer": streamer}, {})
    assert "".join(streamer) == ""


def test_stream_ends_without_inputs(summarizer, streamer):
    assert summarizer([], streamer=streamer) == []
    assert "".join(streamer) == ""


def test_langchain_invoke_batch_and_stream_return_summary_text(tgdga_directory):
    llm = HuggingFacePipeline.from_model_id(tgdga_directory, "summarization", pipeline_kwargs={"num_beams": 2})
    chats = [*tiny_models.DIALOGUES, "\n".join(tiny_models.DIALOGUES * 2)]
    expected_texts = [result["summary_text"] for result in llm.pipeline(chats)]
    llm.pipeline.engine.close()
    assert ["".join(llm.stream(chat)) for chat in chats] == expected_texts
    assert llm.pipeline.engine._backends, "the fast path was not used"
    assert llm.batch(chats) == expected_texts
    assert llm.invoke(chats[0]) == expected_texts[0]


def test_langchain_stream_raises_input_error(summarizer):
    with pytest.raises(InputError, match="empty"):
        list(HuggingFacePipeline(pipeline=summarizer).stream(" "))


def test_langchain_stream_receives_empty_chunks_during_generation(tgdga_directory, monkeypatch):
    monkeypatch.setattr(streaming, "_KEEPALIVE_INTERVAL_SECONDS", 0.01)
    has_chunk = Event()
    summarizer = build_scripted_pipeline(tgdga_directory, lambda _: "Released." if has_chunk.wait(30) else "Timed out.")
    chunks = HuggingFacePipeline(pipeline=summarizer).stream(CHAT)
    assert next(chunks) == ""
    has_chunk.set()
    assert "".join(chunks) == "Released."
