import pytest
from transformers import pipeline

from modeling_tgdga.errors import InputError
from modeling_tgdga.reporting.html import render_report, summarize_with_report
from support import tiny_models
from support.browser import open_browser_page
from support.scripted_minutes import CHAT as MINUTES_CHAT
from support.scripted_minutes import build_minutes_pipeline
from support.scripted_pipeline import ForcedText, build_scripted_pipeline, build_sequence_pipeline

CHAT = tiny_models.DIALOGUES[2] + "\n<b>: </script><script>document.title = 'run'</script><img src=x.png>"
CLUSTER = tiny_models.CLUSTERS[2]
CLUSTER_SENTENCE_COUNT = 10


@pytest.fixture
def open_page(tmp_path):
    """Return a function that opens HTML in Chromium. The page must request no other resource."""
    path = tmp_path / "page.html"
    request_urls = []
    with open_browser_page() as page:
        page.on("request", lambda request: request_urls.append(request.url))

        def open_html(html):
            path.write_text(html, encoding="utf-8")
            page.goto(path.as_uri())
            return page

        yield open_html
    assert request_urls == [path.as_uri()]


def test_report_escapes_input_and_identifies_generator(tgdga_directory):
    summarizer = build_sequence_pipeline(tgdga_directory, "Finn will call the repair shop.")
    result, html = summarize_with_report(summarizer, CHAT)
    assert [result] == summarizer(CHAT)
    assert "<img" not in html
    assert "&lt;img src=x.png&gt;" in html
    assert 'data-generator="tgdga"' in html[:100]
    assert "length limit" not in html
    assert "length limit" in summarize_with_report(summarizer, CHAT, max_words=3)[1]


def test_report_draws_one_column_per_section(tgdga_directory):
    summarizer = build_sequence_pipeline(tgdga_directory, "Ana bought tickets.")
    result, html = summarize_with_report(summarizer, "\n".join(tiny_models.DIALOGUES * 10))
    assert html.count('class="column"') == len(result["sections"]) > 1


@pytest.mark.parametrize("backbone", ["bart", "t5"])
def test_report_reuses_memory_attention_of_generation(backbones, backbone):
    model, tokenizer = tiny_models.build_memsum(backbones[backbone])
    memory_calls = []
    model.memory.register_forward_hook(lambda *arguments: memory_calls.append(arguments))
    _, html = summarize_with_report(pipeline("summarization", model=model, tokenizer=tokenizer), CLUSTER)
    assert len(memory_calls) == 1
    assert html.count("<i style") == CLUSTER_SENTENCE_COUNT * model.config.memory_hops
    assert "opacity:nan" not in html


def test_report_supports_verbatim_cluster(memsum_directory):
    _, html = summarize_with_report(build_scripted_pipeline(memsum_directory, str), {"documents": ["It rained."]})
    assert '<span data-source="d1-0">It rained.</span>' in html


def test_report_supports_pointer_generator_with_cluster(backbones):
    model, tokenizer = tiny_models.build_pointer_generator(backbones["bart"])
    summarizer = pipeline("summarization", model=model, tokenizer=tokenizer, max_length=60)
    cluster = tiny_models.CLUSTERS[1]
    processor = ForcedText(tokenizer, "Dan will have olives.")
    result, html = summarize_with_report(summarizer, cluster, logits_processor=[processor], name_guard=False)
    assert result["summary_text"] == "Dan will have olives."
    assert 'data-sources="t2 "' in html
    assert all(document in html for document in cluster["documents"])


def test_report_rejects_plain_checkpoint_before_generating(backbones):
    summarizer = build_scripted_pipeline(backbones["bart"], str)
    with pytest.raises(InputError, match="plain BART or T5"):
        summarize_with_report(summarizer, CHAT)
    assert summarizer.calls == []


@pytest.mark.browser
def test_sentence_click_highlights_cited_turns(open_page, tgdga_directory):
    summarizer = build_sequence_pipeline(
        tgdga_directory, "Finn will call the repair shop. Gus wants 12 boxes of toner."
    )
    page = open_page(summarize_with_report(summarizer, CHAT, max_words=13)[1])
    assert (page.title(), page.locator("img, .highlighted").count()) == ("Summary", 0)
    assert "</script><script>" in page.locator(".turn").last.inner_text()
    assert page.locator(".flag").first.inner_text() == "not in the input: 12"
    page.get_by_role("button", name="Finn will call").first.click()
    assert page.locator("aside .highlighted span").all_inner_texts() == ["Finn I will call the repair shop."]
    assert page.locator("svg .column.highlighted").count() == 1
    page.get_by_role("button", name="Gus wants").first.press("Enter")
    assert page.locator("aside .highlighted span").all_inner_texts() == ["Gus Ask them about toner."]


@pytest.mark.browser
def test_sentence_click_highlights_cited_document_span(open_page, memsum_directory):
    summarizer = build_sequence_pipeline(memsum_directory, "Gus will ask.")
    page = open_page(summarize_with_report(summarizer, CLUSTER)[1])
    page.locator(".sentence").click()
    assert page.locator("aside .highlighted").all_inner_texts() == ["Gus will ask about toner."]


def test_report_shows_escaped_question_and_missing_answer(tgdga_directory):
    result, html = summarize_with_report(build_minutes_pipeline(tgdga_directory), MINUTES_CHAT, query="<i>Why</i>?")
    assert "<i>" not in html
    assert ">&lt;i&gt;Why&lt;/i&gt;?</h1>" in html
    assert result["answered"] is False
    assert result["summary_text"] in html


def test_report_flags_low_support_score_and_shows_others(tgdga_directory):
    summarizer = build_minutes_pipeline(tgdga_directory)
    output = summarizer.forward(summarizer.preprocess(MINUTES_CHAT))
    (result,) = summarizer.postprocess(output)
    result["decisions"][0]["support_score"] = 0.599
    result["action_items"][0]["support_score"] = 0.6
    html = render_report(summarizer, output, result)
    assert '<span class="flag">check this: 59% support</span>' in html
    assert '<small class="score">60% support</small>' in html


@pytest.mark.browser
def test_minutes_line_click_highlights_cited_turns(open_page, tgdga_directory):
    page = open_page(summarize_with_report(build_minutes_pipeline(tgdga_directory), MINUTES_CHAT)[1])
    assert page.locator("h1, h2").all_inner_texts()[:3] == ["Printer", "Decisions", "Action items"]
    assert page.locator("td .flag").inner_text() == "not in the input: 12"
    turn_numbers = {"p .sentence >> nth=0": "1", "li .sentence": "2", "td >> nth=0": "3", "td .sentence >> nth=1": "4"}
    for selector, turn_number in turn_numbers.items():
        page.locator(selector).click()
        assert page.locator("aside .highlighted small:first-child").all_inner_texts() == [turn_number]
