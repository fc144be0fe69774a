"""Parse the query of a conversation or a cluster."""

import reprlib

from ..errors import InputError
from ..nlp.normalization import normalize_for_model
from .document import has_word

MAX_QUERY_CHARACTERS = 500


def parse_query(query: object) -> str:
    """Validate and normalize a query.

    Args:
        query: A string or `None`.

    Returns:
        The query on one line, or an empty string if it is `None` or contains no word.

    Raises:
        InputError: If `query` is not a string, is too long or contains an unpaired surrogate.
    """
    if query is None:
        return ""
    if not isinstance(query, str) or len(query) > MAX_QUERY_CHARACTERS:
        raise InputError(
            f"`query` must be a string of at most {MAX_QUERY_CHARACTERS} characters, got {reprlib.repr(query):.80}."
        )
    text = normalize_for_model(query)
    return text if has_word(text) else ""
