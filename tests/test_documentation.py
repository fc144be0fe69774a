"""The links, paths and copied figures in the documentation."""

import re
from pathlib import Path

import pytest
from markdown.extensions.toc import slugify

import modeling_tgdga
from modeling_tgdga.hub.constants import BUNDLED_DELTAS_DIRECTORY, list_bundled_checkpoints, read_delta_manifest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("model_cards/*.md")])
SOURCE_DIRECTORIES = ("benchmarks", "configuration", "modeling_tgdga", "training")

CODE_BLOCK_PATTERN = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)
LINK_PATTERN = re.compile(r"\[([^\[\]]*)\]\(([^()\s]+)\)")
FIGURE_PATTERN = re.compile(r"(?<![\w.])\d+\.\d+%?")
REPOSITORY_PATH_PATTERN = re.compile(
    r"(?<![\w/])(?:benchmarks|configuration|docs|examples|model_cards|modeling_tgdga|tests|training)"
    r"/[a-z0-9_/-]+\.(?:jsonl|md|png|py|txt|yaml)\b"
)


def read_prose(page):
    return CODE_BLOCK_PATTERN.sub("", page.read_text(encoding="utf-8"))


def read_sections(page):
    """Map the anchor of each heading to the text before the next heading."""
    _, *parts = re.split(r"^#+ (.+)", read_prose(page), flags=re.MULTILINE)
    return {slugify(heading, "-"): text for heading, text in zip(parts[::2], parts[1::2], strict=True)}


def resolve_link(page, target):
    """Return the path and the anchor of a relative link. The anchor is empty if the link has none."""
    relative_path, _, anchor = target.partition("#")
    return (page.parent / relative_path if relative_path else page), anchor


def test_links_resolve():
    links = [(page, target) for page in PAGES for _, target in LINK_PATTERN.findall(read_prose(page))]
    assert links
    dangling_links = []
    for page, target in links:
        if target.startswith("https://"):
            continue
        path, anchor = resolve_link(page, target)
        if not path.exists() or (anchor and anchor not in read_sections(path)):
            dangling_links.append(f"{page.relative_to(ROOT)}: {target}")
    assert dangling_links == []


def test_mentioned_paths_exist():
    source_files = [
        path for name in SOURCE_DIRECTORIES for glob in ("*.py", "*.yaml") for path in (ROOT / name).rglob(glob)
    ]
    files = [path for path in (*PAGES, *source_files) if path.name != "CHANGELOG.md"]  # it names former paths
    mentions = [(file, path) for file in files for path in REPOSITORY_PATH_PATTERN.findall(file.read_text("utf-8"))]
    assert mentions
    assert [f"{file.relative_to(ROOT)}: {path}" for file, path in mentions if not (ROOT / path).exists()] == []


def test_readme_figures_match_one_row_of_linked_section():
    readme = ROOT / "README.md"
    results = read_sections(readme)["results"]
    assert FIGURE_PATTERN.findall(LINK_PATTERN.sub("", results)) == [], "each figure must link to its source"
    copies = [
        (figures, target) for text, target in LINK_PATTERN.findall(results) if (figures := FIGURE_PATTERN.findall(text))
    ]
    assert copies
    for figures, target in copies:
        path, anchor = resolve_link(readme, target)
        rows = read_sections(path)[anchor].splitlines()
        assert any(set(figures) <= set(FIGURE_PATTERN.findall(row)) for row in rows), f"{target} lacks {figures}"


@pytest.mark.parametrize("name", list_bundled_checkpoints())
def test_delta_scores_match_model_card(name):
    scores = read_delta_manifest(BUNDLED_DELTAS_DIRECTORY / name)["card"]["scores"]
    rows = read_sections(ROOT / f"model_cards/{name}.md")["scores"].splitlines()
    assert bool(scores) == any("ROUGE-1" in row for row in rows)
    for score in scores:
        (row,) = [row for row in rows if f"| {score['rows']:,} |" in row]
        row_without_intervals = re.sub(r"\[.*?\]", "", row)
        expected_figures = [f"{score[metric]:.2f}" for metric in ("rouge1", "rouge2", "rougeL")]
        assert FIGURE_PATTERN.findall(row_without_intervals)[-3:] == expected_figures


def test_api_reference_covers_all_exports():
    page = (ROOT / "docs/reference/api.md").read_text(encoding="utf-8")
    assert set(modeling_tgdga.__all__) <= set(re.findall(r"^::: modeling_tgdga\.(\w+)$", page, re.MULTILINE))
