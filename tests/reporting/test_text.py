from modeling_tgdga.reporting.layout import build_layout
from modeling_tgdga.reporting.text import render_text
from support.scripted_minutes import build_minutes_result, build_sentence


def test_render_text_adds_section_headings():
    sections = [
        {"first_turn": 1, "last_turn": 4, "start": "9:00", "end": "9:05", "topic_words": ["rent", "flat"]},
        {"first_turn": 5, "last_turn": 9, "start": None, "end": None, "topic_words": ["keys"]},
    ]
    sections = [{**section, "summary_text": "Text.", "sentences": []} for section in sections]
    text = render_text(build_layout({"summary_text": "Overview.", "sections": sections}))
    assert text == "Overview.\n\nTurns 1-4 (9:00 to 9:05): rent, flat\nText.\n\nTurns 5-9: keys\nText.\n"


def test_render_text_shows_minutes():
    assert render_text(build_layout(build_minutes_result())).split("\n\n") == [
        "Printer",
        "It jams.",
        "Jams\nTurns 1-4 (9:00 to 9:05)\nIt jams daily.",
        "Decisions\n- Buy one.",
        "Action items\n- Ana: Order it (due: by Friday)\n- Unassigned: Get toner\n",
    ]


def test_render_text_shows_question_answer_and_distinct_sources():
    result = {"summary_text": "A. B.", "sentences": [build_sentence("A."), build_sentence("B.")], "answered": True}
    assert render_text(build_layout(result, "Why?")) == "Why?\n\nA. B.\n\nSources\n- Turn 1, Ana: It jams.\n"


def test_render_text_replaces_terminal_escapes_in_minutes():
    assert "\x1b" not in render_text(build_layout(build_minutes_result("\x1b[2JHi")))
