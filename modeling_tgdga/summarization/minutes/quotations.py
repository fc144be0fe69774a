"""Replace a doubtful line by the words that it is based on."""

from collections.abc import Sequence

from ...nlp.sentences import split_sentences
from ...nlp.terms import extract_terms
from ...schema.conversation import Turn
from ...schema.minutes import Outcome


def quote_source(line: Outcome, turns: Sequence[Turn]) -> str:
    """Quote the turn that shares most terms with a line, from its first to its last sentence that shares any.

    Args:
        line: The line.
        turns: Its source turns, at least one.

    Returns:
        The quotation with its speaker, as in `Ana: “I can do it on Friday.”`
    """
    terms = set(extract_terms(line.text))
    turn = max(reversed(turns), key=lambda turn: len(terms.intersection(extract_terms(turn.text))))
    sentences = split_sentences(turn.text)
    indices = [index for index, sentence in enumerate(sentences) if terms.intersection(extract_terms(sentence))]
    text = " ".join(sentences[indices[0] : indices[-1] + 1]) if indices else turn.text
    return str(turn._replace(text=f"“{text}”"))
