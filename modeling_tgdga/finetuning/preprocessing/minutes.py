"""Data sets for a TGDGA model that generates minutes and answers."""

import random
from collections.abc import Iterable
from dataclasses import replace

from datasets import Dataset

from ...data.columns import Row
from ...data.minutes import parse_minutes_labels
from ...models.vocabulary import find_common_words, get_token_texts
from ...nlp.language import detect_corpus_languages
from ...nlp.minutes_format import (
    format_answer,
    format_claim_query,
    format_minutes,
    format_revision,
    format_revision_query,
    format_verdict,
)
from ..augmentation.minutes import MinutesAugmentation, MinutesExample
from ..recipe import MinutesRecipe, Source
from .base import PreprocessingContext, TrainingData, check_feature_lengths
from .sources import read_located_examples, sample_examples


def build_minutes_data(recipe: MinutesRecipe, context: PreprocessingContext) -> TrainingData:
    """Read, augment and tokenize a recipe's sources. The topic table stays that of the starting model.

    Args:
        recipe: the recipe.
        context: the model, the tokenizer and the data directory.

    Returns:
        The data sets and their languages.

    Raises:
        InputError: if a source has no usable example, or an example is too long for the model.
    """
    rng = random.Random(context.seed)
    common_words = find_common_words(get_token_texts(context.tokenizer))

    def sample_source(source: Source, default_split: str) -> list[MinutesExample]:
        dataset = source.open_dataset(context.data_directory, default_split)
        return sample_examples(read_located_examples(dataset, _build_minutes_examples), source.rows, rng)

    examples = [example for source in recipe.data.train for example in sample_source(source, "train")]
    train_dataset = _build_dataset(recipe.augmentation.augment_examples(examples, common_words, rng), context)
    validation_dataset = None
    if recipe.data.validation is not None:
        validation_examples = sample_source(recipe.data.validation, "validation")
        validation_dataset = _build_dataset(
            MinutesAugmentation().augment_examples(validation_examples, common_words, rng), context
        )
    conversations = dict.fromkeys(example.conversation for example in examples)
    languages = detect_corpus_languages(["\n".join(turn.text for turn in turns) for turns in conversations])
    return TrainingData(train_dataset, validation_dataset, languages)


def _build_minutes_examples(row: Row) -> list[MinutesExample]:
    conversation = row.parse_conversation()
    minutes, questions, revisions, claims = parse_minutes_labels(row, conversation)
    # A fixed order of the lines makes the next one predictable.
    ordered_minutes = replace(
        minutes,
        decisions=tuple(sorted(minutes.decisions, key=lambda line: line.turn_indices)),
        action_items=tuple(sorted(minutes.action_items, key=lambda item: item.turn_indices)),
    )
    return [MinutesExample(conversation, ordered_minutes, questions, revisions, claims)]


def _build_dataset(examples: Iterable[MinutesExample], context: PreprocessingContext) -> Dataset:
    """Tokenize one row for the minutes of each example, and one for each of its questions, revisions and claims."""
    rows = []
    for example in examples:
        targets: list[tuple[str | None, str]] = [(None, format_minutes(example.minutes))]
        targets += [(question.query, format_answer(question.answer)) for question in example.questions]
        targets += [
            (format_revision_query(revision.earlier), format_revision(revision)) for revision in example.revisions
        ]
        targets += [(format_claim_query(claim.text), format_verdict(claim.is_supported)) for claim in example.claims]
        for query, target in targets:
            features = dict(context.tokenizer(example.conversation, text_pair=query, text_target=target))
            check_feature_lengths(features, context.model.config, example.location)
            rows.append(features)
    return Dataset.from_list(rows)
