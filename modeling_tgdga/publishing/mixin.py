"""`save_pretrained` and `push_to_hub` methods that write a complete repository."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from huggingface_hub import CommitInfo
from torch import Tensor
from transformers import PreTrainedConfig, PreTrainedModel

from ..utils.hashing import compute_fingerprint
from .model_card import CardMetadata, get_hub_id
from .repository import build_auto_map, complete_repository, should_overwrite_license, upload_repository

_UPLOAD_OPTION_NAMES = {"commit_message", "create_pr", "private", "token"}


class PublishingMixin(PreTrainedModel if TYPE_CHECKING else object):  # type: ignore[misc]
    """Adds the model card and the entry file to a model. It must precede `PreTrainedModel` among the bases."""

    def __init__(self, config: PreTrainedConfig) -> None:
        super().__init__(config)
        # Resolved now: a relative path looks like a Hub id once it is deleted or the working directory changes.
        self.source_hub_id = get_hub_id(str(self.name_or_path))

    @classmethod
    def register_for_auto_class(cls, auto_class: str | type | None = None) -> None:
        """Do nothing, so that saving a model that was loaded through the entry file copies no package source."""

    def get_card_metadata(self, state_dict: Mapping[str, Tensor] | None = None) -> CardMetadata:
        """Return the card of the current weights.

        Args:
            state_dict: gathered weights that override the model's parameters, in distributed training.

        Returns:
            `config.card`, without its scores and license if the weights have changed.
        """
        parameters = ((name, (state_dict or {}).get(name, weight)) for name, weight in self.named_parameters())
        card = CardMetadata.from_dict(self.config.card)
        return card.bind_to_weights(compute_fingerprint(parameters), self.source_hub_id)

    def set_card_metadata(self, card: CardMetadata) -> None:
        """Store a card in the config.

        Args:
            card: the metadata to save with the model.
        """
        self.config.card = card.to_dict()

    def save_pretrained(
        self,
        save_directory: str | os.PathLike[str],
        is_main_process: bool = True,
        state_dict: dict[str, Tensor] | None = None,
        push_to_hub: bool = False,
        **kwargs: Any,
    ) -> None:
        """Save the model with its entry file, README, LICENSE and the tokenizer that it was loaded with.

        Args:
            save_directory: the destination.
            is_main_process: whether this process writes the files.
            state_dict: weights to save instead of the model's.
            push_to_hub: whether to upload the files too, to `repo_id` or else to the name of `save_directory`.
            **kwargs: further arguments of `PreTrainedModel.save_pretrained`.

        Raises:
            NotADirectoryError: if `save_directory` is a file.
        """
        directory = Path(save_directory)
        upload_options = {name: kwargs.pop(name) for name in kwargs.keys() & _UPLOAD_OPTION_NAMES}
        repo_id = kwargs.pop("repo_id", directory.name)
        card = self.get_card_metadata(state_dict)
        overwrite_license = should_overwrite_license(directory)
        with _override_attributes(self.config, auto_map=build_auto_map(self), card=card.to_dict()):
            super().save_pretrained(save_directory, is_main_process, state_dict, **kwargs)
        if self.should_save_on_this_rank(is_main_process):
            complete_repository(self, card, directory, overwrite_license)
            if push_to_hub:
                upload_repository(directory, repo_id, replace_tokenizer=False, **upload_options)

    def push_to_hub(self, repo_id: str, *, max_shard_size: int | str = "50GB", **options: Any) -> CommitInfo:
        """Upload the files of `save_pretrained`. A tokenizer that is already in the repository is retained.

        Args:
            repo_id: the repository, which is created if it does not exist.
            max_shard_size: the maximum size of a weights file.
            **options: further arguments of `PreTrainedModel.push_to_hub`.

        Returns:
            The commit.
        """
        with TemporaryDirectory() as directory:
            self.save_pretrained(directory, max_shard_size=max_shard_size)
            return upload_repository(Path(directory), repo_id, replace_tokenizer=False, **options)


@contextmanager
def _override_attributes(config: PreTrainedConfig, **values: object) -> Iterator[None]:
    """Set attributes of `config` within the block, then restore or remove them."""
    previous_values = {name: value for name, value in vars(config).items() if name in values}
    vars(config).update(values)
    try:
        yield
    finally:
        for name in values:
            del vars(config)[name]
        vars(config).update(previous_values)
