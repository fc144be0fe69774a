"""A scripted minutes pipeline, and results for the tests of the output formats."""

from .scripted_pipeline import build_scripted_pipeline

CHAT = "Ana: The printer jams.\nBen: We buy a new one.\nAna: I will order it by Friday.\nBen: Someone must get toner."
MINUTES_TEXT = (
    "[decision 2] Buy a new printer. [action 3] Ana | Order the printer | by Friday [action 4] - | Get 12 toners | - "
    "[summary 1] The printer jams. [topic] Printer"
)
ANSWER_TEXT = "[answer 3] Ana will order it."


def generate_minutes_text(source):
    """Return `MINUTES_TEXT`, or for a question that starts with "Who" `ANSWER_TEXT`."""
    if "Question:" not in source:
        return MINUTES_TEXT
    return ANSWER_TEXT if "Question: Who" in source else "[unanswered]"


def build_minutes_pipeline(tgdga_directory, generate_text=generate_minutes_text):
    summarizer = build_scripted_pipeline(tgdga_directory, generate_text)
    summarizer.model.config.task = "minutes"
    summarizer.tokenizer.number_turns = True
    summarizer._text_tokenizer.number_turns = True
    return summarizer


def build_sentence(text, turn_number=1, unsupported=()):
    source = {"turn": turn_number, "speaker": "Ana", "text": "It jams.", "time": None}
    return {"text": text, "sources": [source], "unsupported": list(unsupported)}


def build_minutes_result(text=None):
    """Return minutes with every type of block. `text` replaces each field that can hold text of the input."""
    section = {"first_turn": 1, "last_turn": 4, "start": "9:00", "end": "9:05", "topic_words": ["jam"]}
    section_sentence = build_sentence(text or "It jams daily.", unsupported=["Kate"])
    section |= {"topic": text or "Jams", "summary_text": section_sentence["text"], "sentences": [section_sentence]}
    citation_fields = {"sources": build_sentence("", 3)["sources"], "unsupported": ["12", "Kate"]}
    return {
        "summary_text": text or "It jams.",
        "truncated": False,
        "sentences": [build_sentence(text or "It jams.")],
        "topic": text or "Printer",
        "sections": [section],
        "decisions": [build_sentence(text or "Buy one.", 2, ["Omar"])],
        "action_items": [
            {"owner": text or "Ana", "task": text or "Order it", "due": text or "by Friday", **citation_fields},
            {"owner": None, "task": "Get toner", "due": None, **citation_fields},
        ],
    }
