"""Run the pipeline's stages for concurrent requests: parsing in a thread pool, and generation in shared batches."""

import asyncio
import contextvars
from collections.abc import AsyncGenerator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, TypeVar

from ..errors import InputError
from ..schema.cluster import Cluster
from ..schema.conversation import Conversation
from ..schema.results import SummaryResult
from ..summarization.generator import SummaryGenerator
from ..summarization.inputs import attach_input_query
from ..summarization.pipeline import SummarizationPipeline
from ..summarization.runner import StrategyOutput, StrategyRun
from ..summarization.strategies.base import Generation, GenerationRequest, Strategy
from .bodies import RequestBody
from .logs import collect_warnings
from .scheduler import BatchScheduler
from .schemas import Parameters
from .sources import parse_request_input

Value = TypeVar("Value")

_PARSER_THREAD_COUNT = 4  # bounds the memory of parsing
# Too long to be their own summaries, and with too few distinct words to fail the language check of any model.
_WARMUP_TEXTS = {Conversation: "Ana: Test 1 2 3 4 5.", Cluster: " ".join(f"Test {number}." for number in range(20))}


class Progress(NamedTuple):
    """The generated rows of a round, which counts from 1."""

    round: int
    completed: int
    total: int


@dataclass
class PreparedInput:
    """One input of a request.

    Attributes:
        summarizer: The pipeline for its type.
        strategy: Its plan.
        warnings: The warnings of parsing it.
        output: What was generated, once `SummarizationService.generate_outputs` has ended.
    """

    summarizer: SummarizationPipeline
    strategy: Strategy
    warnings: list[str]
    output: StrategyOutput = field(init=False)

    def assemble_result(self) -> SummaryResult:
        """Return the pipeline's result."""
        return self.summarizer.postprocess(self.output)[0]


class SummarizationService:
    """Summarizes with pipelines that all requests share.

    Args:
        summarizers: The pipelines. An input goes to the first that supports its type.
        scheduler: Batches the generation requests.
    """

    def __init__(self, summarizers: Sequence[SummarizationPipeline], scheduler: BatchScheduler) -> None:
        self._scheduler = scheduler
        self._executor = ThreadPoolExecutor(_PARSER_THREAD_COUNT, "parsing")
        self._summarizers = {
            input_type: summarizer
            for summarizer in reversed(summarizers)
            for input_type in summarizer.input_types or (Conversation, Cluster)
        }

    async def run_in_thread(self, function: Callable[..., Value], *arguments: Any) -> Value:
        """Call `function` in the thread pool, with the caller's context variables."""
        context = contextvars.copy_context()
        return await asyncio.get_running_loop().run_in_executor(self._executor, context.run, function, *arguments)

    async def run_warmup(self) -> None:
        """Summarize a text with each model, so that no request waits for quantization or an import."""
        for input_type in self._summarizers:
            parameters = Parameters(cluster=input_type is Cluster, max_new_tokens=2, min_length=0)
            inputs = await self.prepare_inputs(RequestBody([_WARMUP_TEXTS[input_type]], parameters))
            async for _ in self.generate_outputs(inputs, parameters):
                pass

    async def prepare_inputs(self, body: RequestBody) -> list[PreparedInput]:
        """Parse and tokenize the inputs of `body`.

        Raises:
            InputError: If an input is invalid, or no model supports it.
        """
        inputs = []
        for number, value in enumerate(body.inputs, 1):
            try:
                inputs.append(await self.run_in_thread(self._prepare_input, value, body.parameters))
            except InputError as error:
                if not body.is_batch:
                    raise
                raise InputError(f"Input {number} of {len(body.inputs)}: {error}", error.parameter) from error
        return inputs

    async def generate_outputs(
        self, inputs: Sequence[PreparedInput], parameters: Parameters
    ) -> AsyncGenerator[Progress]:
        """Set the `output` of each input.

        Args:
            inputs: The result of `prepare_inputs`.
            parameters: The options of the request.

        Yields:
            The progress, at the start of each round and after each batch.

        Raises:
            InputError: If `generate()` rejects the generation options of the request.
        """
        options = parameters.get_generation_options()
        for summarizer in dict.fromkeys(prepared.summarizer for prepared in inputs):
            group = [prepared for prepared in inputs if prepared.summarizer is summarizer]
            try:
                async with aclosing(self._run_rounds(summarizer, group, options)) as progress_updates:
                    async for progress in progress_updates:
                        yield progress
            except ValueError as error:
                if not options:
                    raise
                raise InputError(f"The generation options {options} are invalid: {error}") from error

    def _prepare_input(self, value: Any, parameters: Parameters) -> PreparedInput:
        with collect_warnings() as warnings:
            source = parse_request_input(value, parameters, self._summarizers)
            if type(source) not in self._summarizers:
                type_name = "documents" if isinstance(source, Cluster) else "conversations"
                raise InputError(f"The server was started without a model for {type_name}.")
            summarizer = self._summarizers[type(source)]
            _check_token_limits(summarizer, parameters)
            options = summarizer.resolve_parameters(query=parameters.query, max_words=parameters.max_words).preprocess
            strategy = summarizer.preprocess(attach_input_query(source, value, summarizer.answers_queries), **options)
        return PreparedInput(summarizer, strategy, warnings)

    async def _run_rounds(
        self, summarizer: SummarizationPipeline, inputs: Sequence[PreparedInput], options: dict[str, Any]
    ) -> AsyncGenerator[Progress]:
        generator = summarizer.build_generator(**summarizer.resolve_parameters(**options).forward)
        run_batch = partial(_generate_batch, summarizer, generator)
        run = StrategyRun([prepared.strategy for prepared in inputs], generator)
        is_long = len(run.requests) > 1  # in a shared batch, a short input would wait for a long one's sections
        batch_key = (summarizer, frozenset(options.items()), is_long)
        round_number = 0
        while not run.is_finished:
            round_number += 1
            requests = dict(sorted(enumerate(run.requests), key=lambda item: item[1].token_count))
            generations: dict[int, list[Generation]] = {}
            yield Progress(round_number, 0, len(requests))
            async with aclosing(self._scheduler.iterate_outputs(batch_key, run_batch, requests)) as batches:
                async for batch in batches:
                    generations |= batch
                    yield Progress(round_number, len(generations), len(requests))
            await self.run_in_thread(run.complete_round, generations)
        for prepared, output in zip(inputs, run.outputs, strict=True):
            prepared.output = output


def _generate_batch(
    summarizer: SummarizationPipeline, generator: SummaryGenerator, requests: list[GenerationRequest]
) -> dict[int, list[Generation]]:
    with collect_warnings(), summarizer.device_placement(), summarizer.get_inference_context()():
        return {index: sequences for batch in generator.iterate_batches(requests) for index, sequences in batch.items()}


def _check_token_limits(summarizer: SummarizationPipeline, parameters: Parameters) -> None:
    """Reject a length that exceeds the decoder's position embeddings, which `generate()` does not check."""
    position_count = getattr(summarizer.model.config.get_text_config(), "max_position_embeddings", None)
    options = parameters.get_generation_options()
    for name in ("max_length", "max_new_tokens"):
        if position_count is not None and options.get(name, 0) >= position_count:
            raise InputError(f"`{name}` is {options[name]}, but must be below {position_count} for this model.", name)
