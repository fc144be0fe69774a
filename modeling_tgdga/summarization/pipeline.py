"""`pipeline("summarization")`, for TGDGA, MemSum, the pointer-generator, and plain BART and T5 checkpoints."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import torch
from transformers import GenerationConfig, Pipeline
from transformers.generation import BaseStreamer

from ..decoding.engine import GenerationEngine
from ..decoding.name_guard import Spelling
from ..errors import InputError
from ..models.backbones.adapters import disable_special_token_matching
from ..readers.detection import is_batch
from ..readers.query import parse_query
from ..schema.cluster import Cluster
from ..schema.results import ErrorResult, SummaryResult
from ..utils.batching import iterate_chunks
from .generator import EXTRA_OUTPUT_NAMES, SummaryGenerator
from .inputs import PipelineInput, attach_input_query, check_source_language, parse_source
from .runner import ProgressCallback, StrategyOutput, run_strategies
from .strategies.base import Strategy, StrategyContext, encode_summary
from .strategies.registry import select_strategy
from .streaming import SummaryStream, end_stream_on_error, run_langchain_stream

InputResults = Sequence[SummaryResult | ErrorResult]  # one per returned sequence, or a single error

# A call with one of these options asks for the beams in the order of the search.
_SEARCH_ORDER_OPTIONS = ("length_penalty", "generation_config")
_TENSOR_RESULT_KEYS = ("summary_token_ids", "truncated", *EXTRA_OUTPUT_NAMES)


class StageParameters(NamedTuple):
    """The keyword arguments of the three stages."""

    preprocess: dict[str, Any]
    forward: dict[str, Any]
    postprocess: dict[str, Any]


@dataclass
class SizedResultIterator(Iterator[InputResults]):
    """Lazily computed results for a data set, whose length it reports."""

    results: Iterator[InputResults]
    input_count: int

    def __next__(self) -> InputResults:
        return next(self.results)

    def __len__(self) -> int:
        return self.input_count


class SummarizationPipeline(Pipeline):
    """Summarizes a conversation or a document cluster, or a list, data set or generator of those.

    `preprocess`, `forward` and `postprocess` each process one input. A call also batches generation across inputs.
    The options of a call may be given to the constructor as defaults.
    """

    _load_tokenizer = True
    _load_processor = False
    _load_image_processor = False
    _load_video_processor = False
    _load_feature_extractor = False
    _pipeline_calls_generate = True
    _default_generation_config = GenerationConfig(max_new_tokens=256, num_beams=4)  # as in Transformers 4

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.input_types: tuple[type, ...] = getattr(self.tokenizer, "input_types", ())
        self._engine = GenerationEngine(self.model)
        self._text_tokenizer = disable_special_token_matching(self.tokenizer)
        self._spelling = Spelling(self._text_tokenizer) if self.input_types else None
        # A plain checkpoint stores its task prefix and its summary lengths here.
        task_specific_params = getattr(self.model.config, "task_specific_params", None) or {}
        self._task_options = dict(task_specific_params.get(self.task, {}))
        self.prefix = self._task_options.pop("prefix", getattr(self.model.config, "prefix", None)) or ""

    @property
    def engine(self) -> GenerationEngine:
        """The engine for the current `model`. `engine.close()` frees its int8 weights and buffers."""
        if self._engine.model is not self.model:
            self._engine = GenerationEngine(self.model)
        return self._engine

    @property
    def answers_queries(self) -> bool:
        """Whether the model answers a query about a conversation."""
        return self.build_context().generates_minutes

    def __call__(
        self,
        inputs: PipelineInput | Iterable[PipelineInput] | None = None,
        batch_size: int | None = None,
        num_workers: int | None = None,
        keep_going: bool = False,
        **kwargs: Any,
    ) -> Any:
        """Summarize `inputs`.

        Args:
            inputs: A conversation or a cluster, or a list, data set or generator of those.
            batch_size: The maximum row count of a batch, and the number of inputs read ahead from a generator.
            num_workers: Ignored, since tokenization takes a negligible fraction of the time.
            keep_going: Whether an invalid input gives an `ErrorResult` instead of raising.
            **kwargs: `query`, `max_words`, `name_guard`, `consensus`, `quantize`, `truncation`, `include_private`,
                `return_tensors`, `return_text`, `progress`, `streamer`, and any option of `generate()`.

        Returns:
            For one input, a list with one `SummaryResult` per returned sequence. For a list, one result per input, or
            with `num_return_sequences` one list per input. For a data set or a generator, an iterator of lists.

        Raises:
            InputError: If an input is invalid, or is in a language that the model does not support.
            ValueError: If an option is invalid.
        """
        if "text_inputs" in kwargs:
            return run_langchain_stream(self, batch_size=batch_size, keep_going=keep_going, **kwargs)
        streamer = {**self._forward_params, **(kwargs.get("generate_kwargs") or {}), **kwargs}.get("streamer")
        with end_stream_on_error(streamer):
            parameters = self.resolve_parameters(batch_size=batch_size, **kwargs)
        # A streamer receives one input at a time.
        chunk_size = (batch_size or self._batch_size) if streamer is None else 1

        if _is_lazy(inputs):
            lazy_results = self._iterate_results(_iterate_input_chunks(inputs, chunk_size), parameters, keep_going, "")
            return SizedResultIterator(lazy_results, len(inputs)) if isinstance(inputs, Sized) else lazy_results
        is_list = is_batch(inputs) or (isinstance(inputs, list) and not inputs)
        values = list(cast(Iterable[PipelineInput], inputs)) if is_list else [cast(PipelineInput, inputs)]
        chunks = [values] if streamer is None else [[value] for value in values]
        count_suffix = f" of {len(values)}" if len(values) > 1 else None
        results = list(self._iterate_results(chunks, parameters, keep_going, count_suffix))
        if not is_list:
            return results[0]
        return [result for (result,) in results] if all(len(result) == 1 for result in results) else results

    def resolve_parameters(self, **kwargs: Any) -> StageParameters:
        """Return the arguments of the three stages: the options `kwargs` on top of those given to the constructor.

        Raises:
            ValueError: If an option is invalid.
        """
        preprocess_params, forward_params, postprocess_params = self._sanitize_parameters(**kwargs)
        return StageParameters(
            self._preprocess_params | preprocess_params,
            self._forward_params | forward_params,
            self._postprocess_params | postprocess_params,
        )

    def _sanitize_parameters(
        self,
        truncation: bool | str | None = None,
        include_private: bool | None = None,
        return_text: bool | None = None,
        return_tensors: bool | None = None,
        stop_sequence: str | None = None,
        generate_kwargs: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> StageParameters:
        parameters = StageParameters({}, {**(generate_kwargs or {}), **kwargs}, {})
        if "max_words" in parameters.forward:
            max_words = parameters.forward.pop("max_words")
            if max_words is not None and (type(max_words) is not int or max_words < 1):
                raise ValueError(f"`max_words` must be a positive integer, got {max_words!r}.")
            parameters.preprocess["max_words"] = max_words
        if "query" in parameters.forward:
            parameters.preprocess["query"] = parse_query(parameters.forward.pop("query"))
        if truncation is not None:
            parameters.preprocess["truncation"] = truncation not in (False, "do_not_truncate")
        if include_private is not None:
            parameters.preprocess["include_private"] = include_private
        if stop_sequence is not None:
            parameters.forward["stop_strings"] = stop_sequence
        if return_tensors is not None:
            parameters.preprocess["use_aliases"] = not return_tensors  # labels can be restored in text only
            parameters.postprocess["return_tensors"] = return_tensors
        if return_text is not None:
            parameters.postprocess["return_text"] = return_text
        return parameters

    def preprocess(
        self, input_: PipelineInput, include_private: bool = False, query: str = "", **context_options: Any
    ) -> Strategy:
        """Parse and tokenize one input.

        Args:
            input_: A conversation or a cluster.
            include_private: Whether to keep the direct messages and private channels of an export.
            query: The normalized query for an input that has none.
            **context_options: `max_words`, `truncation` and `use_aliases`, as in `StrategyContext`.

        Returns:
            The input's summarization plan.

        Raises:
            InputError: If the input is invalid, is in a language outside the model's `config.languages`, or
                `query` is set for a model that does not support it.
        """
        source = parse_source(input_, self.input_types, include_private, query)
        source = attach_input_query(source, input_, self.answers_queries)
        check_source_language(source, getattr(self.model.config, "languages", None))
        return select_strategy(source, self.build_context(**context_options))

    def build_context(self, **context_options: Any) -> StrategyContext:
        """Return the model's `StrategyContext`, with `context_options` as in `preprocess`."""
        common_words = () if self._spelling is None else self._spelling.common_words
        return StrategyContext(
            self.model.config, self._text_tokenizer, self.input_types, common_words, self.prefix, **context_options
        )

    def _forward(self, strategy: Strategy, **forward_params: Any) -> StrategyOutput:
        (output,) = self._generate_outputs([strategy], **forward_params)
        return output

    def postprocess(
        self, output: StrategyOutput, return_tensors: bool = False, return_text: bool | None = None
    ) -> list[SummaryResult]:
        """Assemble the results of one input, and complete its stream.

        Args:
            output: The output of `forward`.
            return_tensors: Whether to return `summary_token_ids`.
            return_text: Whether to return the text keys as well, if `return_tensors` is set.

        Returns:
            One result per returned sequence.
        """
        results = [output.strategy.assemble_result(output.get_rounds(index)) for index in range(output.sequence_count)]
        if output.stream is not None:
            output.stream.write_summary(results[0]["summary_text"])
        for result in results:
            if not return_tensors:
                result.pop("summary_token_ids", None)
            elif "summary_token_ids" not in result:
                result["summary_token_ids"] = encode_summary(self._text_tokenizer, result["summary_text"])
        if return_tensors and not return_text:
            return [
                cast(SummaryResult, {key: value for key, value in result.items() if key in _TENSOR_RESULT_KEYS})
                for result in results
            ]
        return results

    def run_single(
        self,
        inputs: PipelineInput,
        preprocess_params: Mapping[str, Any],
        forward_params: Mapping[str, Any],
        postprocess_params: Mapping[str, Any],
    ) -> list[SummaryResult]:
        """Run the three stages on one input, and end the `streamer` of `forward_params` if one of them raises."""
        with end_stream_on_error(forward_params.get("streamer")):
            return super().run_single(inputs, preprocess_params, forward_params, postprocess_params)

    def _iterate_results(
        self,
        chunks: Iterable[Sequence[PipelineInput]],
        parameters: StageParameters,
        keep_going: bool,
        count_suffix: str | None,
    ) -> Iterator[InputResults]:
        """Yield the results of each input. Errors start with "Input N" and `count_suffix`, unless that is `None`."""
        streamer = parameters.forward.get("streamer")
        input_number = 0
        with end_stream_on_error(streamer):
            for chunk in chunks:
                strategies = []
                errors: dict[int, ErrorResult] = {}
                for index, value in enumerate(chunk):
                    input_number += 1
                    try:
                        strategies.append(self.preprocess(value, **parameters.preprocess))
                    except InputError as error:
                        if keep_going:
                            errors[index] = {"error": str(error)}
                        elif count_suffix is None:
                            raise
                        else:
                            raise InputError(f"Input {input_number}{count_suffix}: {error}", error.parameter) from error
                if errors and streamer is not None:
                    streamer.end()
                with self.device_placement(), self.get_inference_context()():
                    outputs = iter(self._generate_outputs(strategies, **parameters.forward))
                for index in range(len(chunk)):
                    yield (
                        [errors[index]]
                        if index in errors
                        else self.postprocess(next(outputs), **parameters.postprocess)
                    )
        if input_number == 0 and streamer is not None:
            streamer.end()

    def _generate_outputs(
        self,
        strategies: Sequence[Strategy],
        progress: ProgressCallback | None = None,
        streamer: BaseStreamer | None = None,
        **options: Any,
    ) -> list[StrategyOutput]:
        """Generate for several inputs at once, or for a single one if there is a `streamer`."""
        generator = self.build_generator(streamer=streamer if strategies else None, **options)
        return run_strategies(strategies, generator, progress)

    def build_generator(
        self,
        batch_size: int | None = None,
        streamer: BaseStreamer | None = None,
        name_guard: bool = True,
        quantize: bool = True,
        consensus: bool | None = None,
        clean_up_tokenization_spaces: bool | None = False,
        **generate_kwargs: Any,
    ) -> SummaryGenerator:
        """Return the generator for the `forward` arguments of `resolve_parameters`, other than `progress`."""
        options = self._resolve_generation_options(generate_kwargs)
        settings = self._get_set_generation_params(options)
        if consensus is None:
            has_search_order_option = any(name in options for name in _SEARCH_ORDER_OPTIONS)
            consensus = getattr(self.model.config, "consensus", False) and not has_search_order_option
        stream = None
        if streamer is not None:
            stream = SummaryStream(streamer, self._text_tokenizer, settings["decoder_start_token_id"])
        return SummaryGenerator(
            self.engine,
            self._text_tokenizer,
            options,
            settings,
            batch_size=batch_size or self._batch_size,
            selects_input=self.input_types == (Cluster,),
            quantize=quantize,
            clean_up_tokenization_spaces=bool(clean_up_tokenization_spaces),
            spelling=self._spelling if name_guard else None,
            consensus=consensus,
            stream=stream,
        )

    def _resolve_generation_options(self, generate_kwargs: dict[str, Any]) -> dict[str, Any]:
        """Add the constructor's options, the checkpoint's task options and the pipeline's defaults to a call's."""
        if "generation_config" not in generate_kwargs:
            generate_kwargs = {**self._task_options, **self._generate_kwargs, **generate_kwargs}
        options = self._prepare_generate_kwargs(generate_kwargs)
        if "max_length" in self._task_options and options.get("max_new_tokens") is not None:
            options.pop("max_length", None)
        return options


def _is_lazy(inputs: object) -> bool:
    """Return whether `inputs` is a generator or a data set."""
    return isinstance(inputs, Iterable | torch.utils.data.Dataset) and not isinstance(inputs, Sequence | Mapping)


def _iterate_input_chunks(inputs: Any, chunk_size: int | None) -> Iterator[list[PipelineInput]]:
    """Yield lists of `chunk_size` inputs. By default only a data set is read ahead, since a generator may block."""
    values = iter(inputs) if isinstance(inputs, Iterable) else (inputs[index] for index in range(len(inputs)))
    if chunk_size is None and isinstance(inputs, Sized):
        yield from iterate_chunks(values, lambda value: len(str(value)))
        return
    while chunk := list(itertools.islice(values, chunk_size or 1)):
        yield chunk
