"""The argument and result of a data set builder, and the length check that every builder applies."""

from collections.abc import Mapping, Sized
from pathlib import Path
from typing import NamedTuple

from datasets import Dataset

from ...errors import InputError
from ...models.configuration_utils import SummarizerConfig
from ...models.modeling_utils import SummarizerModel
from ...models.tokenization_utils import SummarizerTokenizer


class PreprocessingContext(NamedTuple):
    """What a data set builder needs besides the recipe.

    Args:
        model: the starting model.
        tokenizer: its tokenizer, which the builder may fit.
        is_new_model: whether the starting point is a bare backbone rather than a summarizer checkpoint.
        data_directory: the directory that relative data paths are resolved against.
        seed: the seed for sampling and augmentation.
    """

    model: SummarizerModel
    tokenizer: SummarizerTokenizer
    is_new_model: bool
    data_directory: Path
    seed: int


class TrainingData(NamedTuple):
    """The result of a data set builder.

    Args:
        train: the tokenized training examples.
        validation: the tokenized validation examples, if the recipe has any.
        languages: the ISO 639-1 codes detected in the training inputs.
    """

    train: Dataset
    validation: Dataset | None
    languages: list[str]


def check_feature_lengths(features: Mapping[str, Sized], config: SummarizerConfig, location: str) -> None:
    """Reject an example that the model would reject at its training step.

    Args:
        features: the example's `input_ids` and, optionally, its `labels`.
        config: the model's configuration.
        location: the example's data set and row.

    Raises:
        InputError: if the input or the summary exceeds the model's limit.
    """
    limits = (("input", "input_ids", config.max_input_tokens), ("summary", "labels", config.max_target_length))
    for description, name, max_length in limits:
        token_count = len(features.get(name, ()))
        if max_length is not None and token_count > max_length:
            raise InputError(
                f"The {description} of {location} has {token_count:,} tokens, and the model's limit is "
                f"{max_length:,}. Shorten or remove that row."
            )
