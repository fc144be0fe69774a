"""Training examples before tokenization."""

from dataclasses import dataclass, field

from ..schema.cluster import Cluster
from ..schema.conversation import Conversation


@dataclass(frozen=True, kw_only=True)
class Example:
    """Base class of the examples.

    Args:
        location: the data set and row that the example was read from, for error messages.
    """

    location: str = field(default="a synthetic example", compare=False)


@dataclass(frozen=True)
class DialogueExample(Example):
    """A conversation and one reference summary."""

    conversation: Conversation
    summary: str


@dataclass(frozen=True)
class ClusterExample(Example):
    """A cluster and one reference summary.

    Args:
        natural_length: whether the model learns to predict the summary's length. Otherwise it is given as a budget.
        follow_reading: whether the generator's target is built from the slots that the memory selects.
    """

    cluster: Cluster
    summary: str
    natural_length: bool = True
    follow_reading: bool = False
