"""Data sets for TGDGA and the pointer-generator."""

import logging
import random
from collections.abc import Sequence

from datasets import Dataset

from ...data.columns import Row
from ...errors import InputError
from ...faithfulness.lexical import LexicalSupportChecker
from ...models.tgdga.tokenization_tgdga import TGDGATokenizer
from ...nlp.language import detect_corpus_languages
from ...nlp.speakers import find_nonstandard_labels
from ...schema.cluster import Cluster, convert_cluster_to_turns
from ...schema.conversation import Conversation
from ..augmentation.dialogue import DialogueAugmentation, alias_speakers
from ..examples import DialogueExample
from ..recipe import DialogueRecipe, Source, TopicOptions
from .base import PreprocessingContext, TrainingData, check_feature_lengths
from .sources import read_located_examples, sample_examples

logger = logging.getLogger(__name__)

_RECURRENT_TARGET_TOKEN_COST = 5  # in source tokens


def build_dialogue_data(recipe: DialogueRecipe, context: PreprocessingContext) -> TrainingData:
    """Read, filter, augment and tokenize a recipe's sources.

    TGDGA's topic table is fitted only if the recipe has a `topics` section or starts from a bare backbone.

    Args:
        recipe: the recipe.
        context: the model, the tokenizer and the data directory.

    Returns:
        The data sets and their languages.

    Raises:
        InputError: if a source has no usable example, or an example is too long for the model.
    """
    tokenizer = context.tokenizer
    build_examples = _build_flat_examples if Cluster in tokenizer.input_types else build_dialogue_examples
    rng = random.Random(context.seed)

    def sample_source(source: Source, default_split: str) -> list[DialogueExample]:
        dataset = source.open_dataset(context.data_directory, default_split)
        return sample_examples(read_located_examples(dataset, build_examples), source.rows, rng)

    examples = [example for source in recipe.data.train for example in sample_source(source, "train")]
    if recipe.guard_targets:
        examples = drop_unsupported_examples(examples)
    conversations = list(dict.fromkeys(example.conversation for example in examples))
    if isinstance(tokenizer, TGDGATokenizer) and (recipe.topics is not None or context.is_new_model):
        tokenizer.fit_topics(conversations, seed=context.seed, **(recipe.topics or TopicOptions()).model_dump())

    train_dataset = build_dialogue_dataset(examples, context, recipe.augmentation, recipe.truncation)
    validation_dataset = None
    if recipe.data.validation is not None:
        validation_examples = sample_source(recipe.data.validation, "validation")
        validation_dataset = build_dialogue_dataset(
            validation_examples, context, DialogueAugmentation(), recipe.truncation
        )
    languages = detect_corpus_languages(["\n".join(turn.text for turn in turns) for turns in conversations])
    return TrainingData(train_dataset, validation_dataset, languages)


def build_dialogue_examples(row: Row) -> list[DialogueExample]:
    """Build one example for each summary of a row, aliasing nonstandard speaker labels as the pipeline does.

    Args:
        row: a row with a conversation and at least one summary.

    Returns:
        The examples.

    Raises:
        InputError: if the row is invalid.
    """
    return _build_aliased_examples(row.parse_conversation(), row.get_summaries())


def drop_unsupported_examples(examples: Sequence[DialogueExample]) -> list[DialogueExample]:
    """Drop examples whose summary has a name or number that the conversation lacks, and log their count.

    Raises:
        InputError: if no example remains.
    """
    supported_examples = list(filter(_is_summary_supported, examples))
    if not supported_examples:
        raise InputError(
            f"All {len(examples)} summaries contain a name or number that is not in their conversation. "
            "Set `guard_targets: false` in a recipe to disable this filter."
        )
    if len(supported_examples) < len(examples):
        logger.warning(
            "Skipped %d of %d examples whose summary contains a name or number that is not in the conversation.",
            len(examples) - len(supported_examples),
            len(examples),
        )
    return supported_examples


def build_dialogue_dataset(
    examples: Sequence[DialogueExample],
    context: PreprocessingContext,
    augmentation: DialogueAugmentation,
    truncation: bool,
) -> Dataset:
    """Augment and tokenize examples.

    Args:
        examples: the examples.
        context: the model, the tokenizer and the seed.
        augmentation: the changes to apply.
        truncation: whether to truncate inputs and summaries to the backbone's maximum source length.

    Returns:
        The tokenizer's columns, `labels` and `length_budget`.

    Raises:
        InputError: if an example is too long for the model.
    """
    config = context.model.config
    rng = random.Random(context.seed)
    examples = augmentation.augment_examples(examples, rng)
    encoding = context.tokenizer(
        [example.conversation for example in examples],
        text_target=[example.summary for example in examples],
        truncation=truncation,
        max_length=config.max_source_length if truncation else None,
    )
    columns = dict(encoding)
    sequence_pairs = list(zip(columns["input_ids"], columns["labels"], strict=True))
    for example, (input_ids, labels) in zip(examples, sequence_pairs, strict=True):
        check_feature_lengths({"input_ids": input_ids, "labels": labels}, config, example.location)
    columns["length_budget"] = [augmentation.sample_length_budget(len(labels), rng) for labels in columns["labels"]]
    if not config.backbone_adapter.is_pretrained:
        # The sampler groups batches by `length`. Grouping by compute cost minimizes the cost of padding.
        columns["length"] = [
            len(input_ids) + _RECURRENT_TARGET_TOKEN_COST * len(labels) for input_ids, labels in sequence_pairs
        ]
    return Dataset.from_dict(columns)


def _build_flat_examples(row: Row) -> list[DialogueExample]:
    """Build the examples of the pointer-generator, which also accepts a cluster as turns without speakers."""
    model_input = row.parse_input()
    if isinstance(model_input, Cluster):
        return [DialogueExample(convert_cluster_to_turns(model_input), summary) for summary in row.get_summaries()]
    return _build_aliased_examples(model_input, row.get_summaries())


def _build_aliased_examples(conversation: Conversation, summaries: Sequence[str]) -> list[DialogueExample]:
    labels = find_nonstandard_labels(conversation)
    return [alias_speakers(DialogueExample(conversation, summary), labels) for summary in summaries]


def _is_summary_supported(example: DialogueExample) -> bool:
    checker = LexicalSupportChecker(str(example.conversation), match_mode="prefix")
    return not checker.find_unsupported_terms(example.summary)
