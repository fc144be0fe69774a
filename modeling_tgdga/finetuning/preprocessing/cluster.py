"""Data sets for MemSum's generator, and features for its memory."""

import logging
import random
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from datasets import Dataset
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ...data.columns import Row
from ...errors import InputError
from ...models.layers.losses import IGNORED_LABEL
from ...models.memsum.configuration_memsum import QUERY
from ...models.memsum.modeling_memsum import MemSumEncoder
from ...models.memsum.tokenization_memsum import MemSumTokenizer
from ...models.tokenization_utils import SummarizerTokenizer
from ...models.vocabulary import find_common_words, get_token_texts
from ...nlp.language import detect_corpus_languages
from ..examples import ClusterExample
from ..recipe import ClusterRecipe, ClusterSource
from .base import PreprocessingContext, TrainingData, check_feature_lengths
from .sources import read_located_examples, sample_examples
from .targets import build_target_from_selection, filter_reference

logger = logging.getLogger(__name__)

Features = dict[str, Any]  # the model inputs of one example: integer arrays, and a scalar `length_budget`

_MIN_TARGET_WORD_COUNT = 4
_MAX_TARGET_LENGTH_RATIO = 1.1  # to the reference: a paraphrase may be slightly longer than its passage


def build_cluster_data(
    recipe: ClusterRecipe, context: PreprocessingContext, prepare_memory: Callable[[], None]
) -> TrainingData:
    """Read, augment and tokenize a recipe's sources, and build the generator's targets.

    Args:
        recipe: the recipe.
        context: the model, the tokenizer and the data directory.
        prepare_memory: gives the model the memory whose selection the `follow_reading` targets are built from. It may
            take training steps, so it is called only after everything else has been built and checked.

    Returns:
        The data sets and their languages.

    Raises:
        InputError: if a source has no usable example, or an example is too long for the model.
    """
    examples = read_cluster_sources(recipe.data.train, context.data_directory, context.seed)
    validation_dataset = None
    if recipe.data.validation is not None:
        dataset = recipe.data.validation.open_dataset(context.data_directory, "validation")
        validation_examples = read_located_examples(dataset, build_cluster_examples)
        rng = random.Random(context.seed)
        validation_examples = sample_examples(validation_examples, recipe.data.validation.rows, rng)
        validation_dataset = build_generator_dataset(validation_examples, context, recipe.guard_targets)
    train_dataset = build_generator_dataset(examples, context, recipe.guard_targets, prepare_memory)
    clusters = dict.fromkeys(example.cluster for example in examples)
    languages = detect_corpus_languages(["\n".join(map(" ".join, cluster.documents)) for cluster in clusters])
    return TrainingData(train_dataset, validation_dataset, languages)


def build_cluster_examples(row: Row) -> list[ClusterExample]:
    """Build one example for each summary of a row, or for each of its `specific_queries` (QMSum) if it has any.

    Args:
        row: a row with a cluster.

    Returns:
        The examples.

    Raises:
        InputError: if the row is invalid.
    """
    cluster = row.parse_cluster()
    queries = row.fields.get("specific queries")
    if not queries:
        return [ClusterExample(cluster, summary) for summary in row.get_summaries()]
    if not (isinstance(queries, list) and all(map(_is_answered_query, queries))):
        raise InputError("`specific_queries` must be a list of objects with a `query` string and an `answer` string.")
    return [ClusterExample(replace(cluster, query=query["query"]), query["answer"]) for query in queries]


def read_cluster_sources(sources: Sequence[ClusterSource], data_directory: Path, seed: int) -> list[ClusterExample]:
    """Sample and augment the examples of each source. Each repetition of an example is augmented independently.

    Args:
        sources: the sources.
        data_directory: the directory that relative data paths are resolved against.
        seed: the seed for sampling and augmentation.

    Returns:
        The examples of all sources.

    Raises:
        InputError: if a source has no valid row.
    """
    rng = random.Random(seed)
    examples = []
    for source in sources:
        source_examples = [
            replace(example, natural_length=source.natural_length, follow_reading=source.follow_reading)
            for example in read_located_examples(source.open_dataset(data_directory), build_cluster_examples)
        ]
        examples += source.augmentation.augment_examples(sample_examples(source_examples, source.rows, rng), rng)
    return examples


def encode_cluster_examples(examples: Sequence[ClusterExample], tokenizer: SummarizerTokenizer) -> Iterator[Features]:
    """Tokenize examples without truncation.

    Args:
        examples: the examples.
        tokenizer: MemSum's tokenizer.

    Yields:
        The features of each example, with its unfiltered reference as `labels`.
    """
    for example in examples:
        encoding = tokenizer(example.cluster, text_target=example.summary)
        features: Features = {name: np.array(ids, dtype=np.int32) for name, ids in encoding.items()}
        features["length_budget"] = 0 if example.natural_length else len(features["labels"])
        yield features


def collate_cluster_features(batch_features: Sequence[Features]) -> dict[str, Tensor]:
    """Pad features to a batch. Transformers' collator converts to lists, which takes longer than a memory step.

    Args:
        batch_features: results of `encode_cluster_examples`.

    Returns:
        `length_budget` as `[batch]`, `labels` as `[batch, target]`, and the input's ids as `[batch, input]`.
    """
    batch = {"length_budget": torch.tensor([features["length_budget"] for features in batch_features])}
    for name in ("input_ids", *MemSumTokenizer.structure_names, "labels"):
        sequences = [torch.as_tensor(features[name]) for features in batch_features]
        padding_value = IGNORED_LABEL if name == "labels" else 0
        batch[name] = pad_sequence(sequences, batch_first=True, padding_value=padding_value).long()
    return batch


def build_generator_dataset(
    examples: Sequence[ClusterExample],
    context: PreprocessingContext,
    guard_targets: bool,
    prepare_memory: Callable[[], None] = lambda: None,
) -> Dataset:
    """Tokenize examples with the generator's targets. Examples whose target is nearly empty are dropped and counted.

    Args:
        examples: the examples.
        context: the model and the tokenizer.
        guard_targets: whether to remove unsupported content from the references.
        prepare_memory: as in `build_cluster_data`.

    Returns:
        The tokenizer's columns, `labels`, `length_budget`, and the `length` by which batches are grouped.

    Raises:
        InputError: if no example remains, or an example is too long for the model.
    """
    common_words = find_common_words(get_token_texts(context.tokenizer))
    encoded_examples = list(zip(examples, encode_cluster_examples(examples, context.tokenizer), strict=True))
    features_by_index: dict[int, Features] = {}

    def add_features(index: int, target: str, length_budget: int) -> None:
        if len(target.split()) < _MIN_TARGET_WORD_COUNT:
            return
        example, features = encoded_examples[index]
        labels = context.tokenizer(text_target=target)["input_ids"]
        # The encoder's input is proportional to the target length, so batches are grouped by that.
        features = {
            **features,
            "labels": labels,
            "length_budget": length_budget,
            "length": length_budget or len(labels),
        }
        check_feature_lengths(features, context.model.config, example.location)
        features_by_index[index] = features

    for index, (example, features) in enumerate(encoded_examples):
        if example.follow_reading:
            check_feature_lengths({"input_ids": features["input_ids"]}, context.model.config, example.location)
        elif guard_targets:
            add_features(index, filter_reference(example.summary, example.cluster, common_words), 0)
        else:
            add_features(index, example.summary, 0)
    if features_by_index or any(example.follow_reading for example in examples):
        prepare_memory()
    for index, (example, features) in enumerate(encoded_examples):
        if example.follow_reading:
            # With the same budget, the training step selects the slots that the target is built from.
            length_budget = len(features["labels"])
            budgeted_features = {**features, "length_budget": length_budget}
            add_features(
                index, _build_selection_target(example, budgeted_features, context, common_words), length_budget
            )

    reason = f"have fewer than {_MIN_TARGET_WORD_COUNT} target words after filtering"
    if not features_by_index:
        raise InputError(
            f"All {len(examples)} examples {reason}. Set `guard_targets: false` in a recipe to disable the filter."
        )
    if len(features_by_index) < len(examples):
        logger.warning(
            "Skipped %d of %d examples that %s.", len(examples) - len(features_by_index), len(examples), reason
        )
    return Dataset.from_list([features_by_index[index] for index in sorted(features_by_index)])


@torch.no_grad()
def _build_selection_target(
    example: ClusterExample, features: Features, context: PreprocessingContext, common_words: Container[str]
) -> str:
    model = context.model
    tokenizer = context.tokenizer
    device = next(model.memory.parameters()).device
    batch = {name: tensor.to(device) for name, tensor in collate_cluster_features([features]).items()}
    selection = cast(MemSumEncoder, model.get_encoder()).select_slots(reference_ids=batch.pop("labels"), **batch)
    slots = selection.slots
    passages = [
        tokenizer.decode(slots.get_slot_tokens(slot))
        for slot in selection.selected_slots[0]
        if slots.slot_type[slot] != QUERY
    ]
    max_token_count = round(_MAX_TARGET_LENGTH_RATIO * features["length_budget"])
    max_token_count = min(max_token_count, model.config.max_target_length or max_token_count)

    def count_tokens(text: str) -> int:
        return len(tokenizer(text_target=text)["input_ids"])

    return build_target_from_selection(passages, example.summary, common_words, count_tokens, max_token_count)


def _is_answered_query(value: object) -> bool:
    return isinstance(value, dict) and all(isinstance(value.get(key), str) for key in ("query", "answer"))
