"""Download a model from the Hugging Face Hub, with bounded timeouts and errors that name the cause."""

from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import (
    GatedRepoError,
    HfHubHTTPError,
    HFValidationError,
    LocalEntryNotFoundError,
    OfflineModeIsEnabled,
    RepositoryNotFoundError,
)
from huggingface_hub.utils import httpx

from ..errors import ModelNotFoundError
from ..utils.hub_timeouts import limit_request_timeouts

# Pickled weights and code are never downloaded.
_FILE_PATTERNS = ["*.json", "merges.txt", "spiece.model", "model*.safetensors", "adapter_model.safetensors"]


def download_model(name: str, parameter: str = "model") -> str:
    """Return a local directory for a model, downloading it if necessary.

    If the Hub is unreachable, a complete earlier download is used.

    Args:
        name: a directory or a Hub id.
        parameter: the caller's parameter that accepts a local copy, for the error.

    Returns:
        `name` if it is a directory, else the snapshot directory in the Hugging Face cache.

    Raises:
        ModelNotFoundError: if `name` is not a directory and cannot be downloaded.
    """
    if Path(name).is_dir():
        return name
    try:
        with limit_request_timeouts():
            return snapshot_download(name, allow_patterns=_FILE_PATTERNS)
    except HFValidationError as error:
        raise ModelNotFoundError(f"The model directory {name} does not exist.", parameter) from error
    except (httpx.HTTPError, LocalEntryNotFoundError, OfflineModeIsEnabled) as error:
        # The client wraps every failure after which it searched the cache in vain.
        cause = (error.__cause__ or error) if isinstance(error, LocalEntryNotFoundError) else error
        message = f"{name} is not a directory, and cannot be downloaded: {_describe_failure(cause, name, parameter)}"
        raise ModelNotFoundError(message, parameter) from error


def _describe_failure(cause: BaseException, name: str, parameter: str) -> str:
    """Return the cause of a failed download, and how to resolve it."""
    if isinstance(cause, HfHubHTTPError):
        status_code = cause.response.status_code
        if isinstance(cause, GatedRepoError):
            return f"the repository is gated (HTTP {status_code}). Request access on the Hub, then run `hf auth login`."
        if status_code == 404:
            return "the repository was not found (HTTP 404). Check the name."
        if isinstance(cause, RepositoryNotFoundError):  # the Hub's response to a client without a token
            return (
                f"the repository is private or does not exist (HTTP {status_code}). "
                "Check the name, or run `hf auth login`."
            )
        if status_code == 401:
            return "the access token is invalid (HTTP 401). Run `hf auth login`, or correct HF_TOKEN."
        if status_code == 429:
            return "the Hub's rate limit was exceeded (HTTP 429). Retry later."
        reason = f"the server responded with HTTP {status_code} {cause.response.reason_phrase}"
    elif isinstance(cause, OfflineModeIsEnabled):
        reason = "offline mode is enabled (HF_HUB_OFFLINE)"
    elif isinstance(cause, httpx.TimeoutException):
        reason = "the request timed out"
    else:
        reason = f"the connection failed, so this machine may be offline ({cause})"
    return (
        f"{reason}. To use a local copy, run `hf download {name} --local-dir DIRECTORY` on a connected machine, and "
        f"pass that directory as `{parameter}`."
    )
