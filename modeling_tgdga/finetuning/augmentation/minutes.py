"""Minutes augmentation: shuffled speaker names, canonical labels, questions and claims."""

import random
import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

from pydantic import Field

from ...nlp.speakers import choose_aliases, find_nonstandard_labels, normalize_label_case, replace_labels
from ...schema.conversation import Conversation, Turn, get_speakers
from ...schema.minutes import Claim, Minutes, Question, Revision
from ..examples import Example

_Probability = Annotated[float, Field(ge=0, le=1)]
_WORD_PATTERN = re.compile(r"[^\W\d_]{3,}")
_TITLES = frozenset({"mrs", "miss", "prof", "professor", "phd", "grad", "hon"})


@dataclass(frozen=True)
class MinutesExample(Example):
    """A conversation with its reference minutes, questions, revisions and claims."""

    conversation: Conversation
    minutes: Minutes
    questions: tuple[Question, ...] = ()
    revisions: tuple[Revision, ...] = ()
    claims: tuple[Claim, ...] = ()

    def map_text(self, function: Callable[[str], str]) -> "MinutesExample":
        """Return a copy in which `function` has been applied to every label, turn and reference."""
        return MinutesExample(
            Conversation(Turn(function(turn.speaker), function(turn.text)) for turn in self.conversation),
            self.minutes.map_text(function),
            tuple(question.map_text(function) for question in self.questions),
            tuple(revision.map_text(function) for revision in self.revisions),
            tuple(claim.map_text(function) for claim in self.claims),
            location=self.location,
        )


@dataclass(frozen=True)
class MinutesAugmentation:
    """The `augmentation` section of a minutes recipe. Each field is a probability.

    Args:
        shuffled_names: that an example's speakers get the names of speakers from other examples.
        canonical_labels: that an example has the speaker labels that the pipeline would give it.
        questions: that each of an example's questions and revisions is trained on.
        claims: that each of an example's claims is trained on.
        swapped_owners: that an action item becomes a claim, in half of the cases with another speaker as its owner.
    """

    shuffled_names: _Probability = 0.0
    canonical_labels: _Probability = 1.0
    questions: _Probability = 1.0
    claims: _Probability = 1.0
    swapped_owners: _Probability = 0.0

    def augment_examples(
        self, examples: Sequence[MinutesExample], common_words: Container[str], rng: random.Random
    ) -> Iterator[MinutesExample]:
        """Yield one variant of each example. A word in `common_words`, such as "agent" or "will", is not renamed."""
        name_pool = sorted({name for example in examples for name in _find_names(example, common_words)})
        for example in examples:
            if rng.random() < self.shuffled_names:
                example = _shuffle_names(example, _find_names(example, common_words), name_pool, rng)
            if rng.random() < self.canonical_labels:
                example = _canonicalize_labels(example)
            questions = (question for question in example.questions if rng.random() < self.questions)
            revisions = (revision for revision in example.revisions if rng.random() < self.questions)
            claims = [claim for claim in example.claims if rng.random() < self.claims]
            claims += (claim for claim in _build_owner_claims(example, rng) if rng.random() < self.swapped_owners)
            yield replace(example, questions=tuple(questions), revisions=tuple(revisions), claims=tuple(claims))


def _build_owner_claims(example: MinutesExample, rng: random.Random) -> Iterator[Claim]:
    speakers = get_speakers(example.conversation)
    for item in example.minutes.action_items:
        other_speakers = [speaker for speaker in speakers if speaker not in item.text]
        if item.owner in speakers and other_speakers:
            swapped_item = replace(item, owner=rng.choice(other_speakers))
            yield rng.choice([Claim(item.text, True), Claim(swapped_item.text, False)])


def _find_names(example: MinutesExample, common_words: Container[str]) -> list[str]:
    words = _WORD_PATTERN.findall(" ".join(get_speakers(example.conversation)).lower())
    return [word for word in dict.fromkeys(words) if word not in common_words and word not in _TITLES]


def _shuffle_names(
    example: MinutesExample, names: Sequence[str], name_pool: Sequence[str], rng: random.Random
) -> MinutesExample:
    """Replace each lowercase name of `names` wherever it is a word, in the case that it has there."""
    new_names = dict(zip(names, rng.sample(name_pool, len(names)), strict=True))

    def replace_word(match: re.Match[str]) -> str:
        new_name = new_names.get(match[0].lower())
        if new_name is None:
            return match[0]
        if match[0].isupper():
            return new_name.upper()
        return new_name if match[0].islower() else new_name.capitalize()

    return example.map_text(partial(_WORD_PATTERN.sub, replace_word))


def _canonicalize_labels(example: MinutesExample) -> MinutesExample:
    turns = example.conversation
    aliases = choose_aliases(find_nonstandard_labels(turns), turns)
    mention_aliases = {label: alias for label, alias in aliases.items() if not label.isdigit()}
    capitalized_labels = normalize_label_case(turns)
    labels = aliases | capitalized_labels
    # As in the pipeline, a turn's text keeps the case in which it mentions a speaker.
    conversation = Conversation(
        Turn(labels.get(turn.speaker, turn.speaker), replace_labels(turn.text, mention_aliases)) for turn in turns
    )
    renamed_example = example.map_text(partial(replace_labels, replacements=mention_aliases | capitalized_labels))
    return replace(renamed_example, conversation=conversation)
