from modeling_tgdga.reporting.layout import build_layout
from support.scripted_minutes import build_minutes_result


def test_list_unsupported_terms_covers_all_lines_once():
    layout = build_layout(build_minutes_result())
    assert layout.list_unsupported_terms() == ["Kate", "Omar", "12"]
    assert layout.remove_sections().list_unsupported_terms() == ["Omar", "12", "Kate"]
    assert build_layout({"summary_text": "Text."}).list_unsupported_terms() == []


def test_build_layout_omits_empty_lists_and_defaults_title():
    layout = build_layout({**build_minutes_result(), "topic": "", "decisions": [], "action_items": []})
    assert (layout.title, [block.type for block in layout.blocks]) == ("Minutes", ["summary", "section"])
