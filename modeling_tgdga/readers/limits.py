"""Size limits of the input."""

from ..errors import InputError

MAX_CONVERSATION_CHARACTERS = 5_000_000
MAX_CLUSTER_CHARACTERS = 12_000_000
# Applies to a JSON conversation, an export and a dataset row, which consist mostly of metadata and escapes.
MAX_SERIALIZED_CHARACTERS = 60_000_000
# Applies to a PDF, DOCX or email file, whose images and attachments are not parsed.
MAX_CONTAINER_BYTES = 200_000_000
# A decoded JSON value takes up to 200 bytes, so the character limit alone does not bound the memory.
MAX_JSON_VALUES = 4_000_000
# Far below the recursion limit, so that `repr` and `json.dumps` accept every decoded value.
MAX_JSON_DEPTH = 100


class LengthLimitError(InputError):
    """An input has more characters than its limit."""


def check_length(character_count: int, max_characters: int, subject: str) -> None:
    """Enforce a character limit.

    Args:
        character_count: The length of the input, or a lower bound of it.
        max_characters: The limit.
        subject: The name of the input in the error message.

    Raises:
        LengthLimitError: If `character_count` exceeds `max_characters`.
    """
    if character_count > max_characters:
        raise LengthLimitError(f"{subject} is longer than the limit of {max_characters:,} characters; split it.")


def check_size(byte_count: int, max_bytes: int, subject: str) -> None:
    """Enforce a limit in bytes. The arguments correspond to those of `check_length`.

    Raises:
        InputError: If `byte_count` exceeds `max_bytes`.
    """
    if byte_count > max_bytes:
        raise InputError(f"{subject} is larger than the limit of {max_bytes:,} bytes; split it.")
