"""Deliver a summary to a Transformers streamer, so that the streamed text equals `summary_text`."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from queue import Empty
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedTokenizerBase, StoppingCriteria, TextIteratorStreamer, TextStreamer
from transformers.generation import BaseStreamer

_KEEPALIVE_INTERVAL_SECONDS = 20  # LangChain raises after 60 seconds without a chunk


class SummaryStream:
    """Writes the summary of one input to the caller's streamer.

    The generated tokens are not forwarded, because they spell the speakers' aliases. A `TextStreamer` receives text,
    which also preserves labels that the vocabulary cannot encode. Any other streamer receives that text's tokens.

    Args:
        streamer: The caller's streamer.
        tokenizer: Encodes the text for a streamer that is not a `TextStreamer`.
        start_token_id: The decoder's start token, which such a streamer receives first, as from `generate()`.
    """

    def __init__(self, streamer: BaseStreamer, tokenizer: PreTrainedTokenizerBase, start_token_id: int) -> None:
        self._streamer = streamer
        self._tokenizer = tokenizer
        self._streamed_length = 0
        if not isinstance(streamer, TextStreamer):
            streamer.put(torch.tensor([[start_token_id]]))

    def write_prefix(self, text: str) -> None:
        """Write the part of `text`, a prefix of the summary, that has not been written yet."""
        new_text = text[self._streamed_length :]
        if not new_text:
            return
        self._streamed_length = len(text)
        if isinstance(self._streamer, TextStreamer):
            self._streamer.on_finalized_text(new_text)
            return
        for token_id in self._tokenizer.encode(new_text, add_special_tokens=False, split_special_tokens=True):
            self._streamer.put(torch.tensor([token_id]))

    def write_summary(self, summary_text: str) -> None:
        """Write the remainder of `summary_text`, and end the stream."""
        self.write_prefix(summary_text)
        self._streamer.end()


class TokenForwarder(BaseStreamer):
    """Receives the tokens of one sequence from `generate()`, and writes each completed word to `stream`.

    Args:
        stream: The destination.
        decode_text: Maps the sequence so far to its text, with the speaker labels restored.
    """

    def __init__(self, stream: SummaryStream, decode_text: Callable[[list[int]], str]) -> None:
        self._stream = stream
        self._decode_text = decode_text
        self._token_ids: list[int] = []

    def put(self, value: Tensor) -> None:
        self._token_ids += value.flatten().tolist()
        self._stream.write_prefix(self._decode_text(self._token_ids))

    def end(self) -> None:
        """Leave the stream open for the last word and the truncation mark."""


@contextmanager
def end_stream_on_error(streamer: BaseStreamer | None) -> Iterator[None]:
    """End `streamer` if the block raises, so that its consumer does not block forever."""
    try:
        yield
    except (Exception, KeyboardInterrupt):
        if streamer is not None:
            streamer.end()
        raise


@dataclass(eq=False)
class _ErrorChunk:
    """Raises `error` in the consumer of a `TextIteratorStreamer`, which compares each chunk with its stop signal."""

    error: BaseException

    def __eq__(self, other: object) -> bool:
        raise self.error


def run_langchain_stream(
    summarizer: Callable[..., object],
    text_inputs: str,
    streamer: TextIteratorStreamer,
    stopping_criteria: Sequence[StoppingCriteria] = (),
    **options: Any,
) -> None:
    """Handle the call of LangChain's `HuggingFacePipeline.stream`, which is written for text generation.

    Args:
        summarizer: The pipeline.
        text_inputs: The input.
        streamer: Receives the summary, and an empty chunk at intervals while a long input is processed. Iterating it
            raises any error of the pipeline, since LangChain ignores the errors of its thread.
        stopping_criteria: Ignored, as `invoke` ignores `stop`. LangChain always passes one, which would disable the
            fast path and so change the summary.
        **options: The options of the pipeline call.
    """
    chunks = TextIteratorStreamer(streamer.tokenizer, timeout=_KEEPALIVE_INTERVAL_SECONDS)
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(summarizer, text_inputs, streamer=chunks, **options)
        while not (future.done() and chunks.text_queue.empty()):
            try:
                streamer.on_finalized_text(next(chunks))
            except Empty:
                streamer.on_finalized_text("")
            except StopIteration:
                break
    if error := future.exception():
        streamer.on_finalized_text(_ErrorChunk(error))
    streamer.end()
