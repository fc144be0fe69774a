"""Export a model and its tokenizer as a Hub repository that contains no private words."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from transformers import PreTrainedTokenizerBase

from ..errors import OutputExistsError
from ..models.modeling_utils import SummarizerModel
from ..models.tokenization_utils import SummarizerTokenizer
from ..publishing.model_card import Score
from ..publishing.repository import CONFIG_NAME, LICENSE_NAME, README_NAME, read_card_metadata
from ..utils.directories import get_staging_parent, write_directory_atomically
from ..utils.files import check_output
from . import constants

logger = logging.getLogger(__name__)


def check_export_directory(directory: Path, model: SummarizerModel | None = None) -> None:
    """Check that a directory is writable, and is new, empty or an export of the same weights.

    Args:
        directory: the destination.
        model: the model to export. Without it, which is before loading, an export of any weights passes.

    Raises:
        InputError: if `directory` is not writable.
        OutputExistsError: if it contains other files or other weights.
    """
    check_output(directory, is_replaceable=lambda path: True, is_directory=True)
    if not directory.exists() or set(directory.resolve().iterdir()) <= {get_staging_parent(directory)}:
        return
    saved_fingerprint = read_card_metadata(directory).weights
    if not saved_fingerprint:
        raise OutputExistsError(f"{directory} contains other files than an export; choose a new directory.")
    if model is not None and saved_fingerprint != model.get_card_metadata().weights:
        raise OutputExistsError(f"{directory} contains another model; choose a new directory.")


def replace_unfiltered_topics(model: SummarizerModel, tokenizer: SummarizerTokenizer) -> SummarizerTokenizer:
    """Replace a topic table that may contain words of a single training row with that of the default checkpoint.

    The rows are not available here, so such a table cannot be filtered: even a common word may be someone's diagnosis.
    Topic ids are local to a conversation, so the weights work with any table.

    Args:
        model: the model, whose card records whether its table is unfiltered. The record is cleared.
        tokenizer: its tokenizer, which was loaded with `from_pretrained`.

    Returns:
        `tokenizer` if its table is filtered or is a bundled one, else a copy with that of `tgdga-samsum`.
    """
    card = model.get_card_metadata()
    model.set_card_metadata(replace(card, has_unfiltered_topics=False))
    topics = tokenizer.init_options.get("topics")
    if not topics or not (card.has_unfiltered_topics or _has_topics_without_card(model, tokenizer)):
        return tokenizer
    bundled_topics = {
        name: constants.read_delta_manifest(constants.BUNDLED_DELTAS_DIRECTORY / name)["tokenizer"].get("topics")
        for name in constants.list_bundled_checkpoints()
    }
    if topics in bundled_topics.values():
        return tokenizer
    logger.warning(
        "The topic table may contain words of a single training row, as tables fitted by tgdga 0.1.0 do. It is "
        "replaced with the table of %s, which can change some summaries.",
        constants.CHAT_SUMMARY_CHECKPOINT,
    )
    options = {"topics": bundled_topics[constants.CHAT_SUMMARY_CHECKPOINT]}
    return type(tokenizer).from_backbone(tokenizer.name_or_path, options)


def _has_topics_without_card(model: SummarizerModel, tokenizer: SummarizerTokenizer) -> bool:
    """Return whether the tokenizer is from an adapter that has no config, and replaces the base model's topics."""
    if Path(tokenizer.name_or_path, CONFIG_NAME).is_file():
        return False
    return tokenizer.init_options != type(tokenizer).from_backbone(model.name_or_path).init_options


def export_model(
    model: SummarizerModel,
    tokenizer: PreTrainedTokenizerBase,
    directory: Path,
    terms: Sequence[str] = (),
    scores: Sequence[Score] = (),
) -> None:
    """Write a model and its tokenizer. A failure leaves `directory` unchanged.

    Args:
        model: the model, whose card gains `terms` and `scores`.
        tokenizer: its tokenizer.
        directory: a destination that passed `check_export_directory`.
        terms: paragraphs on the terms of the training data.
        scores: scores of these weights. Each replaces any score on the same data and split.

    Raises:
        OSError: if a file cannot be written.
    """
    model.set_card_metadata(model.get_card_metadata().add_terms_and_scores(terms, scores))
    with write_directory_atomically(directory) as staging_directory:
        # From these files, `save_pretrained` determines whether the user wrote the README or the LICENSE.
        for name in (CONFIG_NAME, README_NAME, LICENSE_NAME):
            if (directory / name).is_file():
                shutil.copyfile(directory / name, staging_directory / name)
        tokenizer.save_pretrained(staging_directory)
        model.save_pretrained(staging_directory)
        if not (staging_directory / LICENSE_NAME).exists():  # the terms of a previous export are not the model's
            (directory / LICENSE_NAME).unlink(missing_ok=True)
