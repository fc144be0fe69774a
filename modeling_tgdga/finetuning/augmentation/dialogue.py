"""Dialogue augmentation: speaker aliases, length budgets, single-turn inputs and changes of plan."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from pydantic import NonNegativeFloat

from ...nlp.speakers import choose_aliases, rename_speakers, replace_labels
from ...schema.conversation import Conversation, get_speakers
from ..examples import DialogueExample
from .plans import generate_plan_examples

_MAX_SHORT_TURN_WORD_COUNT = 5
_MAX_BUDGET_EXCESS = 0.25
_SINGLE_ALIAS_PROBABILITY = 1 / 3
_AMBIGUOUS_NAMES = frozenset({"Will", "May", "Hope", "Don"})  # also words, whose occurrences must not be replaced


@dataclass(frozen=True)
class DialogueAugmentation:
    """The `augmentation` section of a dialogue recipe. Each field is a fraction of the training examples.

    Args:
        aliases: examples whose speakers become `Person1`, `Person2`, ...: all of them, or in a third of cases one.
        length_budgets: examples with a length budget at or slightly above the summary's length.
        short_turns: added examples of one short turn, whose summary only quotes it.
        plans: added synthetic examples in which a task is promised, refused or reassigned.
    """

    aliases: NonNegativeFloat = 0.0
    length_budgets: NonNegativeFloat = 0.0
    short_turns: NonNegativeFloat = 0.0
    plans: NonNegativeFloat = 0.0

    def augment_examples(self, examples: Sequence[DialogueExample], rng: random.Random) -> list[DialogueExample]:
        """Return `examples` followed by the short-turn and plan examples, with some speakers aliased."""
        augmented_examples = [
            *examples,
            *_sample_short_turn_examples(examples, round(self.short_turns * len(examples)), rng),
            *generate_plan_examples(examples, round(self.plans * len(examples)), rng),
        ]
        return [
            _alias_random_speakers(example, rng) if rng.random() < self.aliases else example
            for example in augmented_examples
        ]

    def sample_length_budget(self, token_count: int, rng: random.Random) -> int:
        """Return a length budget for a summary of `token_count` tokens, or 0 for no budget."""
        if rng.random() >= self.length_budgets:
            return 0
        return round(token_count * (1 + _MAX_BUDGET_EXCESS * rng.random()))


def alias_speakers(example: DialogueExample, labels: Iterable[str]) -> DialogueExample:
    """Replace the speaker `labels` with `Person1`, `Person2`, ... in the conversation and the summary."""
    aliases = choose_aliases(labels, example.conversation)
    conversation = Conversation(rename_speakers(example.conversation, aliases))
    return replace(example, conversation=conversation, summary=replace_labels(example.summary, aliases))


def _alias_random_speakers(example: DialogueExample, rng: random.Random) -> DialogueExample:
    # Only one-word labels qualify: a summary may shorten a longer name, which whole-label replacement would miss.
    labels = [name for name in get_speakers(example.conversation) if name.isalpha() and name not in _AMBIGUOUS_NAMES]
    if labels and rng.random() < _SINGLE_ALIAS_PROBABILITY:
        labels = [rng.choice(labels)]
    return alias_speakers(example, labels)


def _sample_short_turn_examples(
    examples: Sequence[DialogueExample], example_count: int, rng: random.Random
) -> list[DialogueExample]:
    short_turns = [
        turn
        for example in examples
        for turn in example.conversation
        if turn.speaker and 0 < len(turn.text.split()) <= _MAX_SHORT_TURN_WORD_COUNT
    ]
    return [
        DialogueExample(Conversation([turn]), f'{turn.speaker} says "{turn.text}".')
        for turn in rng.sample(short_turns, min(len(short_turns), example_count))
    ]
