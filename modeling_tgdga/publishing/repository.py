"""Complete a saved model as a Hub repository, and upload it. docs/guides/publishing.md lists the files."""

import json
import logging
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import CommitInfo, HfApi, ModelCard
from transformers import AutoConfig, AutoTokenizer, PreTrainedModel

from ..utils.files import write_atomically
from ..utils.hub_timeouts import limit_request_timeouts
from .model_card import CardMetadata, should_overwrite_readme, update_readme

logger = logging.getLogger(__name__)

ENTRY_FILE_NAME = "entry_tgdga.py"
CONFIG_NAME = "config.json"
README_NAME = "README.md"
LICENSE_NAME = "LICENSE"

_TOKENIZER_CONFIG_NAME = "tokenizer_config.json"
_TOKENIZER_NAMES = (_TOKENIZER_CONFIG_NAME, "tokenizer.json")
_WEIGHTS_PATTERN = "model*.safetensors*"
_UPLOAD_PATTERNS = (
    CONFIG_NAME,
    "generation_config.json",
    _WEIGHTS_PATTERN,
    README_NAME,
    LICENSE_NAME,
    ENTRY_FILE_NAME,
    *_TOKENIZER_NAMES,
)
_ENTRY_TEMPLATE = '''\
"""With `trust_remote_code=True`, Transformers runs this file. The model's code is in the package tgdga."""

try:
    from modeling_tgdga import {config_class}, {model_class}
except ModuleNotFoundError as error:
    if error.name != "modeling_tgdga":
        raise
    raise ImportError("This model needs the package tgdga. Run `pip install .` in a clone of its source.") from error
'''


def build_auto_map(model: PreTrainedModel) -> dict[str, str]:
    """Build the `auto_map` through which the Auto classes find the model when this package was not imported.

    Args:
        model: a model of this package, or of a subclass.

    Returns:
        A reference into the entry file for each Auto class.
    """
    module_name = Path(ENTRY_FILE_NAME).stem
    model_reference = f"{module_name}.{_get_package_class_name(model)}"
    return {
        "AutoConfig": f"{module_name}.{_get_package_class_name(model.config)}",
        "AutoModel": model_reference,
        "AutoModelForSeq2SeqLM": model_reference,
    }


def read_card_metadata(directory: Path) -> CardMetadata:
    """Read the card of a saved model.

    Args:
        directory: any directory.

    Returns:
        The `card` of its `config.json`, or empty metadata if it has no such config.
    """
    try:
        return CardMetadata.from_dict(json.loads((directory / CONFIG_NAME).read_bytes()).get("card"))
    except (FileNotFoundError, ValueError, AttributeError, TypeError):  # missing, or not a config of this package
        return CardMetadata()


def should_overwrite_license(directory: Path) -> bool:
    """Decide whether the LICENSE of a directory may be replaced. Call it before the config is overwritten.

    Args:
        directory: any directory.

    Returns:
        Whether the file is missing, or is the one that was generated from the directory's config.
    """
    return _read_text(directory / LICENSE_NAME) in ("", _format_license(read_card_metadata(directory)))


def complete_repository(model: PreTrainedModel, card: CardMetadata, directory: Path, overwrite_license: bool) -> None:
    """Add the entry file, README, LICENSE and tokenizer to a saved model.

    Args:
        model: the model that was saved.
        card: the metadata of the saved weights.
        directory: where it was saved. An existing tokenizer and a README that the user wrote are retained.
        overwrite_license: the result of `should_overwrite_license` before saving.
    """
    entry_source = _ENTRY_TEMPLATE.format(
        config_class=_get_package_class_name(model.config), model_class=_get_package_class_name(model)
    )
    _write_text(directory / ENTRY_FILE_NAME, entry_source)
    for path in directory.glob(_WEIGHTS_PATTERN):  # safetensors uses mode 0o600, whatever the umask
        shutil.copymode(directory / ENTRY_FILE_NAME, path)
    readme_path = directory / README_NAME
    _write_text(readme_path, update_readme(_read_text(readme_path), card, model.config, directory.resolve().name))
    if overwrite_license and card.license_paragraphs:
        _write_text(directory / LICENSE_NAME, _format_license(card))
    elif overwrite_license:
        (directory / LICENSE_NAME).unlink(missing_ok=True)
    if model.name_or_path and not (directory / _TOKENIZER_CONFIG_NAME).exists():
        _copy_tokenizer(model, directory)


def upload_repository(
    directory: Path,
    repo_id: str,
    replace_tokenizer: bool,
    private: bool | None = None,
    token: bool | str | None = None,
    revision: str | None = None,
    tags: Sequence[str] | str | None = None,
    commit_message: str | None = None,
    create_pr: bool = False,
    **commit_options: Any,
) -> CommitInfo:
    """Upload the files of a saved model, and no other files of its directory.

    A remote README or LICENSE that a user wrote is retained. A generated local README is updated to the uploaded one.

    Args:
        directory: the directory that `save_pretrained` wrote.
        repo_id: the repository, which is created if it does not exist.
        replace_tokenizer: whether to overwrite a tokenizer that is in the repository.
        private: whether a new repository is private.
        token: the access token. The default is the stored one.
        revision: the branch, which is created if it does not exist.
        tags: tags to add to the README.
        commit_message: the subject of the commit.
        create_pr: whether to open a pull request.
        **commit_options: further arguments of `HfApi.upload_folder`.

    Returns:
        The commit.

    Raises:
        HfHubHTTPError: if the Hub rejects a request.
    """
    api = HfApi(token=token)
    with limit_request_timeouts():
        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        if revision and not revision.startswith("refs/pr") and not create_pr:
            api.create_branch(repo_id, branch=revision, exist_ok=True)
        remote_names = set(api.list_repo_files(repo_id, revision=revision))
    ignore_patterns = ["*/*"]
    if _TOKENIZER_CONFIG_NAME in remote_names and not replace_tokenizer:
        ignore_patterns += _TOKENIZER_NAMES
    with TemporaryDirectory() as remote_directory, limit_request_timeouts():
        for name in remote_names & {CONFIG_NAME, README_NAME, LICENSE_NAME}:
            api.hf_hub_download(repo_id, name, revision=revision, local_dir=remote_directory)
        remote_readme = _read_text(Path(remote_directory, README_NAME))
        if not should_overwrite_license(Path(remote_directory)):
            ignore_patterns.append(LICENSE_NAME)

    card = read_card_metadata(directory)
    readme_path = directory / README_NAME
    if should_overwrite_readme(_read_text(readme_path), card):
        config = AutoConfig.from_pretrained(directory, trust_remote_code=False)
        _write_text(readme_path, update_readme(remote_readme, card, config, repo_id))
    elif not should_overwrite_readme(remote_readme, card):
        ignore_patterns.append(README_NAME)
    if tags:
        _add_tags(readme_path, [tags] if isinstance(tags, str) else tags)
    return api.upload_folder(
        repo_id=repo_id,
        folder_path=directory,
        allow_patterns=list(_UPLOAD_PATTERNS),
        ignore_patterns=ignore_patterns,
        commit_message=commit_message or "Upload model",
        revision=revision,
        create_pr=create_pr,
        **commit_options,
    )


def _get_package_class_name(instance: object) -> str:
    """Return the name of the nearest class that this package defines, since the entry file cannot import a user's."""
    return next(base.__name__ for base in type(instance).__mro__ if base.__module__.startswith("modeling_tgdga."))


def _add_tags(readme_path: Path, tags: Sequence[str]) -> None:
    model_card = ModelCard(_read_text(readme_path))
    model_card.data["tags"] = list(dict.fromkeys([*(model_card.data.get("tags") or ()), *tags]))
    _write_text(readme_path, model_card.content)


def _format_license(card: CardMetadata) -> str:
    return "\n\n".join(card.license_paragraphs) + "\n"


def _copy_tokenizer(model: PreTrainedModel, directory: Path) -> None:
    """Save the tokenizer of the model's source, which may have been deleted or may have none."""
    source = model.name_or_path
    is_local = model.source_hub_id is None  # a deleted relative path must not be sent to the Hub
    try:
        with limit_request_timeouts():
            tokenizer = AutoTokenizer.from_pretrained(source, local_files_only=is_local, trust_remote_code=False)
    except (OSError, ValueError) as error:
        logger.warning(
            "No tokenizer was saved in %s, because that of %s cannot be loaded: %s", directory, source, error
        )
        return
    if len(tokenizer) > len(tokenizer.all_special_ids):  # without tokenizer files, Transformers builds an empty one
        tokenizer.save_pretrained(directory)


def _read_text(path: Path) -> str:
    """Return the text of a file, or an empty string if it does not exist."""
    return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""


def _write_text(path: Path, text: str) -> None:
    """Write a file unless it has this text already, so that a user's file keeps its encoding."""
    if text != _read_text(path):
        with write_atomically(path) as temporary_path:
            temporary_path.write_text(text, encoding="utf-8")
