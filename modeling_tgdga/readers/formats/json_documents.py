"""A JSON array of documents."""

from ...errors import InputError
from ..json_parsing import decode_json

_ERROR_MESSAGE = "The file is not a JSON list of texts. A dataset needs the suffix .jsonl."


def parse_json_documents(text: str, suffix: str) -> list[str] | None:
    """Return the strings of a `.json` file, or `None` for another `suffix`.

    Raises:
        InputError: If `text` is not an array of strings.
    """
    if suffix != ".json":
        return None
    try:
        documents = decode_json(text)
    except InputError as error:
        raise InputError(f"{_ERROR_MESSAGE} {error}") from error
    if not (isinstance(documents, list) and all(isinstance(document, str) for document in documents)):
        raise InputError(_ERROR_MESSAGE)
    return documents
