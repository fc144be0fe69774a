"""Run the generation rounds of several strategies together, so that their requests share batches."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from .generator import SummaryGenerator
from .strategies.base import Generation, GenerationRequest, Rounds, Strategy
from .streaming import SummaryStream

ProgressCallback = Callable[[float], object]


@dataclass
class StrategyOutput:
    """All that was generated for one input.

    Attributes:
        strategy: The input's plan.
        sequence_count: The number of sequences per request, which is also the number of results.
        stream: The open stream that receives the first result's summary.
        generations: Indexed by round, request and sequence.
    """

    strategy: Strategy
    sequence_count: int
    stream: SummaryStream | None = None
    generations: list[list[list[Generation]]] = field(default_factory=list)

    def get_rounds(self, sequence_index: int = 0) -> Rounds:
        """Return the sequence `sequence_index` of every request."""
        return [[sequences[sequence_index] for sequences in requests] for requests in self.generations]


class StrategyRun:
    """The generation rounds of several strategies. The caller generates the `requests` of each round.

    Args:
        strategies: One plan per input.
        generator: The generator that runs the requests.

    Attributes:
        outputs: One per strategy.
    """

    def __init__(self, strategies: Sequence[Strategy], generator: SummaryGenerator) -> None:
        self.outputs = [StrategyOutput(strategy, generator.sequence_count, generator.stream) for strategy in strategies]
        self._pending = [(output, output.strategy.requests) for output in self.outputs]

    @property
    def is_finished(self) -> bool:
        return not self._pending

    @property
    def requests(self) -> list[GenerationRequest]:
        """The requests of the current round. The first round may have none."""
        return [request for _, requests in self._pending for request in requests]

    def complete_round(self, generations: Mapping[int, list[Generation]]) -> None:
        """Store `generations`, the sequences by index into `requests`, and prepare the next round."""
        indices = itertools.count()
        for output, requests in self._pending:
            output.generations.append([generations[next(indices)] for _ in requests])
        pending = [(output, output.strategy.prepare_next_requests(output.get_rounds())) for output, _ in self._pending]
        self._pending = [(output, requests) for output, requests in pending if requests]


def run_strategies(
    strategies: Sequence[Strategy], generator: SummaryGenerator, progress: ProgressCallback | None = None
) -> list[StrategyOutput]:
    """Generate rounds until no strategy has further requests.

    Args:
        strategies: One plan per input.
        generator: Runs the requests.
        progress: Called after each batch of the first round with the number of inputs, possibly fractional, in it.

    Returns:
        One output per strategy.
    """
    run = StrategyRun(strategies, generator)
    input_fractions = [1 / len(strategy.requests) for strategy in strategies for _ in strategy.requests]
    if progress is not None and strategies:
        progress(sum(not strategy.requests for strategy in strategies))
    while not run.is_finished:
        generations: dict[int, list[Generation]] = {}
        for batch in generator.iterate_batches(run.requests):
            generations |= batch
            if progress is not None:
                progress(sum(input_fractions[index] for index in batch))
        run.complete_round(generations)
        progress = None
    return run.outputs
