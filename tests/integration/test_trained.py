"""The bundled checkpoints on real text, and the examples in the README and the Python guide."""

import itertools
import re
import shlex
from difflib import SequenceMatcher
from pathlib import Path

import pytest
import torch
from transformers import AutoTokenizer

from modeling_tgdga import checkpoint
from modeling_tgdga.readers.conversation import parse_conversation
from modeling_tgdga.summarization import loading
from modeling_tgdga.summarization.verification import verify_summaries

# One xdist worker runs the whole module, so that each checkpoint is loaded once.
pytestmark = [pytest.mark.trained, pytest.mark.xdist_group("trained")]

ROOT = Path(__file__).parents[2]
CHAT = (ROOT / "examples/chat.txt").read_text()
ARTICLES = [path.read_text() for path in sorted((ROOT / "examples/cluster").iterdir())]
DISTRACTOR_DOCUMENT = " ".join(
    f"The {winner} beat the {loser} by {goals} goals in round {number} of the cup, and their coach praised the defence."
    for number, (winner, loser, goals) in enumerate(
        itertools.product(("Rovers", "Wasps", "Pilots", "Miners") * 4, ("Saints", "Foxes", "Owls"), range(2, 9))
    )
)


def extract_code_blocks(page, language):
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert blocks, f"{page} has no {language} block"
    return blocks


def generate_summary(summarizer, source, **options):
    """Summarize with the tokenizer and `model.generate`, without the pipeline's processing."""
    tokenizer = AutoTokenizer.from_pretrained(summarizer.model.name_or_path)
    inputs = tokenizer(source, return_tensors="pt").to(summarizer.device)
    return tokenizer.decode(summarizer.model.generate(**inputs, **options)[0], skip_special_tokens=True)


def summarize_clusters(summarizer, clusters, max_words):
    """Summarize in one batch, which is several times faster than separate calls."""
    return [result["summary_text"] for result in summarizer(clusters, max_words=max_words)]


@pytest.fixture(scope="module")
def chat_pipeline():
    return loading.load_pipeline("tgdga-samsum")


@pytest.fixture(scope="module")
def minutes_pipeline():
    return loading.load_pipeline("tgdga-minutes")


@pytest.fixture(scope="module")
def news_pipeline():
    return loading.load_pipeline("memsum-news")


@pytest.fixture
def reuse_loaded_models(minutes_pipeline, chat_pipeline, news_pipeline, monkeypatch):
    """Give the examples the loaded pipelines and, where a new load would be identical (CPU, fp32), their models."""
    pipelines = {"tgdga-minutes": minutes_pipeline, "tgdga-samsum": chat_pipeline, "memsum-news": news_pipeline}
    monkeypatch.setattr(loading, "load_pipeline", lambda name, backbone=None, exact=False: pipelines[name])
    models = {checkpoint(name): summarizer.model for name, summarizer in pipelines.items()}
    for model in models.values():
        if model.device.type == "cpu" and model.dtype == torch.float32:
            monkeypatch.setattr(type(model), "from_pretrained", lambda directory, *_, **__: models[str(directory)])


@pytest.mark.usefixtures("reuse_loaded_models")
def test_readme_commands_print_documented_output(run_cli, monkeypatch):
    monkeypatch.chdir(ROOT)
    sessions = "\n".join(extract_code_blocks("README.md", "console"))
    commands = re.findall(r"^\$ (.*)\n((?:(?!\$).*\n)+)", sessions, re.MULTILINE)
    assert sum(command.startswith("tgdga summarize") for command, _ in commands) >= 2
    for command, expected_stdout in commands:
        program, *arguments = shlex.split(command)
        if program == "cat":
            assert Path(*arguments).read_text() == expected_stdout
        else:
            status, stdout, _ = run_cli(*arguments)
            assert status == 0
            # Quantization differs between CPUs, which can change words and reorder sentences. `quick_ratio` compares
            # the word multisets.
            assert SequenceMatcher(None, stdout.split(), expected_stdout.split()).quick_ratio() > 0.7, stdout


@pytest.mark.parametrize("page", ["README.md", "docs/guides/python.md"])
@pytest.mark.usefixtures("reuse_loaded_models")
def test_python_examples_print_documented_output(page, capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    printed_line_count = 0
    for block in extract_code_blocks(page, "python"):
        exec(block, {})
        expected_lines = re.findall(r"^# (.*)", block, re.MULTILINE)
        assert capsys.readouterr().out.splitlines() == expected_lines
        printed_line_count += len(expected_lines)
    assert printed_line_count > 0


def test_question_outside_conversation_is_unanswered(minutes_pipeline):
    assert not minutes_pipeline(CHAT, query="Who won the football match?")[0]["answered"]


def test_verification_ranks_true_summary_above_swapped_one(minutes_pipeline):
    pairs = [(parse_conversation(CHAT), f"{name} will bring the projector.") for name in ("Elena", "Marcus")]
    true_result, false_result = verify_summaries(minutes_pipeline, pairs)
    assert false_result["support_score"] < 0.5 < true_result["support_score"]


def test_generate_adds_nothing_to_minimal_chat(chat_pipeline):
    assert generate_summary(chat_pipeline, "Ana: ok") == 'Ana says "ok".'


def test_length_budget_shortens_summary(chat_pipeline):
    summary = generate_summary(chat_pipeline, CHAT, length_budget=torch.tensor([14], device=chat_pipeline.device))
    assert summary.endswith(".")
    assert len(summary.split()) <= 14 < len(chat_pipeline(CHAT)[0]["summary_text"].split())


def test_chat_summary_fits_max_words(chat_pipeline):
    summary = chat_pipeline(CHAT, max_words=15)[0]["summary_text"]
    assert len(summary.split()) <= 15
    assert summary.endswith(".")


@pytest.mark.parametrize(("requester", "assignee"), [("Nora", "Felix"), ("Felix", "Nora"), ("Żaneta", "李明")])
def test_action_is_attributed_to_assignee(chat_pipeline, requester, assignee):
    chat = f"{requester}: My bike has a flat tyre and I have no tools.\n{assignee}: No problem, I will fix it tonight."
    assert f"{assignee} will fix" in chat_pipeline(chat)[0]["summary_text"]


@pytest.mark.parametrize(("first_speaker", "second_speaker"), [("Nora", "Felix"), ("Felix", "Nora")])
def test_reassigned_action_is_attributed_to_last_assignee(chat_pipeline, first_speaker, second_speaker):
    summary = generate_summary(
        chat_pipeline,
        f"{first_speaker}: I'll hang the posters tomorrow.\n{second_speaker}: Good.\n"
        f"{first_speaker}: Ah, I can't, my shift was moved.\n{second_speaker}: Then I'll hang them.",
    )
    assert f"{second_speaker} will hang" in summary
    assert f"{first_speaker} will hang" not in summary


def test_cluster_summary_ignores_order_duplicates_boilerplate_and_long_distractor(news_pipeline):
    assert len(DISTRACTOR_DOCUMENT.split()) > 50 * max(len(article.split()) for article in ARTICLES)
    document_lists = [
        ARTICLES,
        [*ARTICLES[::-1], "", ARTICLES[0], "Please enable cookies."],
        [*ARTICLES, DISTRACTOR_DOCUMENT],
    ]
    clusters = [{"documents": documents} for documents in document_lists]
    summary, reordered_summary, distractor_summary = summarize_clusters(news_pipeline, clusters, max_words=70)
    assert "Old Mill Bridge" in summary
    assert 45 < len(summary.split()) <= 70
    assert summary.rstrip('"').endswith(".")
    assert reordered_summary == summary
    assert distractor_summary.lower().count("bridge") > distractor_summary.count("goals")


def test_query_selects_summary_content(news_pipeline):
    queries = ["How often will the ferry run?", "What does the bakery owner say?"]
    clusters = [{"documents": ARTICLES, "query": query} for query in queries]
    ferry_summary, bakery_summary = summarize_clusters(news_pipeline, clusters, max_words=35)
    assert "ferry" in ferry_summary
    assert "bakery" in bakery_summary


def test_summary_states_only_related_triple(news_pipeline):
    triples = [["Old Mill Bridge", "will be repaired by", "Kestrel Works"], ["Lake Vanda", "lies in", "Antarctica"]]
    (summary,) = summarize_clusters(news_pipeline, [{"documents": ARTICLES, "triples": triples}], max_words=120)
    assert "Kestrel Works" in summary
    assert "Vanda" not in summary


def test_generate_summarizes_cluster(news_pipeline):
    summary = generate_summary(news_pipeline, {"documents": ARTICLES}, max_new_tokens=48, num_beams=1)
    assert "Old Mill Bridge" in summary
    assert "newsletter" not in summary
