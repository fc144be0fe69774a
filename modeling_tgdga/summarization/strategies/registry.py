"""Select the strategy for an input."""

from .base import Source, Strategy, StrategyContext
from .cluster import ClusterStrategy
from .conversation import ConversationStrategy
from .long_conversation import LongConversationStrategy
from .minutes import MinutesStrategy
from .plain_text import PlainTextStrategy
from .question import OutcomeListStrategy, QuestionStrategy

# In order of precedence.
STRATEGIES: list[type[Strategy]] = [
    OutcomeListStrategy,
    QuestionStrategy,
    MinutesStrategy,
    PlainTextStrategy,
    ClusterStrategy,
    ConversationStrategy,
    LongConversationStrategy,
]


def select_strategy(source: Source, context: StrategyContext) -> Strategy:
    """Return the plan of the first strategy in `STRATEGIES` that applies to `source`.

    Raises:
        InputError: If `source` is invalid for that strategy.
        TypeError: If no strategy applies.
    """
    for strategy_class in STRATEGIES:
        strategy = strategy_class.from_source(source, context)
        if strategy is not None:
            return strategy
    raise TypeError(f"No strategy summarizes a {type(source).__name__} with a {context.config.model_type} model.")
