import docx
import pytest
from playwright.sync_api import expect

from modeling_tgdga.reporting.html import summarize_with_report
from modeling_tgdga.reporting.layout import build_layout
from modeling_tgdga.reporting.markdown import render_markdown
from support.browser import open_browser_page
from support.live_server import TIMEOUT, BatchGate, get_metric, run_server, wait_until
from support.scripted_minutes import CHAT
from support.tiny_models import CLUSTERS, DIALOGUES

pytestmark = [pytest.mark.browser, pytest.mark.xdist_group("page")]
expect.set_options(timeout=1000 * TIMEOUT)

DROP_SCRIPT = """files => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.fixture(scope="module")
def page():
    """A page that must request only loopback URLs, and raise no script error."""
    urls = []
    errors = []
    with open_browser_page() as page:
        page.on("request", lambda request: urls.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert errors == [url for url in urls if not url.startswith(("http://127.0.0.1:", "blob:"))] == []


def download_file(page, label, directory):
    with page.expect_download() as event:
        page.get_by_role("link", name=label).click()
    event.value.save_as(directory / event.value.suggested_filename)
    return directory / event.value.suggested_filename


def test_dropped_transcript_shows_report_with_downloads(page, scripted_client, scripted_summarizers, tmp_path):
    page.goto(scripted_client.url)
    page.evaluate(DROP_SCRIPT, [["<b>call.txt", CHAT]])
    report = page.frame_locator("iframe")
    report.locator("li .sentence").click()
    expect(report.locator("aside .highlighted span")).to_have_text(["Ben We buy a new one."])
    expect(page.locator("#description")).to_have_text("4 turns, 2 speakers · <b>call.txt")

    result, html = summarize_with_report(scripted_summarizers[0], CHAT)
    assert page.locator("iframe").get_attribute("srcdoc") == html
    assert download_file(page, "Markdown", tmp_path).read_text("utf-8") == render_markdown(build_layout(result))
    assert docx.Document(download_file(page, "DOCX", tmp_path)).paragraphs[0].text == "Printer"

    page.get_by_role("button", name="Change input").click()
    page.get_by_label("Question").fill("Who orders?")
    page.get_by_role("button", name="Summarize").click()
    expect(report.locator("h1")).to_have_text("Who orders?")


def test_chosen_documents_show_cluster_report(page, scripted_client):
    page.goto(scripted_client.url)
    texts = CLUSTERS[2]["documents"]
    files = [{"name": f"{len(text)}.txt", "mimeType": "text/plain", "buffer": text.encode()} for text in texts]
    page.locator("#files").set_input_files(files)
    report = page.frame_locator("iframe")
    report.locator(".sentence").click()
    expect(report.locator("aside .highlighted")).to_have_text(["Gus will ask about toner."])


def test_page_shows_progress_and_cancels(page, scripted_client, scripted_summarizers):
    page.goto(scripted_client.url)
    with BatchGate(scripted_summarizers[0]) as gate:
        page.evaluate(DROP_SCRIPT, [["meeting.txt", "\n".join(DIALOGUES * 10)]])
        gate.release_batches(1)
        expect(page.get_by_role("status")).to_contain_text("Summarizing: 8 of ")
        page.get_by_role("button", name="Cancel").click()
        wait_until(lambda: get_metric(scripted_client, "tgdga_requests_total", status="499") == 1)
    expect(page.get_by_role("button", name="Summarize")).to_be_visible()


def test_page_sends_api_key_and_shows_refusals(page, scripted_summarizers):
    with run_server(scripted_summarizers, api_key="secret") as client:
        page.goto(client.url)
        page.get_by_label("API key").fill("wrong")
        page.evaluate(DROP_SCRIPT, [["empty.txt", ""]])
        expect(page.get_by_role("alert")).to_have_text("The API key is wrong.")
        page.get_by_label("API key").fill("secret")
        page.get_by_role("button", name="Summarize").click()
        expect(page.get_by_role("alert")).to_contain_text("empty")
        page.get_by_label("Or paste text").fill(CHAT)
        page.get_by_role("button", name="Summarize").click()
        expect(page.frame_locator("iframe").locator("h1")).to_have_text("Printer")
