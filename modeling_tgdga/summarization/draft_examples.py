"""Typical outputs of a minutes model, from which speculative decoding drafts tags and common phrases."""

from transformers import PreTrainedTokenizerBase

from ..decoding.drafting import DraftExamples
from ..nlp.minutes_format import format_answer, format_minutes, format_revision, format_verdict
from ..schema.minutes import ActionItem, Minutes, Revision, Statement

# The texts affect only the speed of generation.
_TOPICS = ("Release plan", "Venue and budget", "Support tickets", "Weekend trip")
_DECISIONS = (
    "The release will be moved to the end of the month.",
    "The venue will be booked for Friday instead of the weekend.",
    "Tickets will be closed in the first week.",
    "They will meet at the station.",
)
_SENTENCES = (
    ("The release is late because the tests have not been run.", "The team agreed to wait for the fix."),
    ("The room is too small, so the group needs a new one.", "The cost will be split."),
    ("The queue has been growing since Monday.", "The old tickets will be closed, and the rest will be sorted."),
    ("The trip is on Saturday, but the car is in the shop.", "They will take the train."),
)
_ACTION_ITEMS = (
    (("Ana", "Send the notes to the team", "by Friday"), ("Ben", "Update the plan", None)),
    (("Cleo", "Book the room", "today"), ("Dan", "Check the price of the hall", None)),
    (("Eve", "Write the reply", "tomorrow"), (None, "Ask the vendor about the delay", None)),
    (("Finn", "Buy the tickets", None), ("Gus", "Bring the map", "on Saturday")),
)


def encode_draft_examples(tokenizer: PreTrainedTokenizerBase, start_token_id: int) -> DraftExamples:
    """Tokenize an example of every output format of a minutes model.

    Args:
        tokenizer: the model's tokenizer.
        start_token_id: the decoder's start token.

    Returns:
        The sequences, as the model would generate them.
    """
    texts = [format_answer(None), format_verdict(True), format_verdict(False)]
    for index, topic in enumerate(_TOPICS):
        decision = Statement(_DECISIONS[index], (index + 1, index + 2))
        summary = tuple(Statement(text, (2 * rank, 2 * rank + 1)) for rank, text in enumerate(_SENTENCES[index]))
        items = tuple(ActionItem(*fields, (index + 3 + 2 * rank,)) for rank, fields in enumerate(_ACTION_ITEMS[index]))
        texts.append(format_minutes(Minutes(topic, summary, (decision,), items)))
    texts += [format_answer(decision), *(format_revision(Revision(decision, current)) for current in (decision, None))]
    return tuple((start_token_id, *token_ids) for token_ids in tokenizer(text_target=texts)["input_ids"])
