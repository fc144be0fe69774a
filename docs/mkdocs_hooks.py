"""Add `model_cards/` to the site. The sources use repository-relative links, which these hooks make site-relative."""

from pathlib import Path

from mkdocs.structure.files import File

CARD_DIRECTORY = Path(__file__).parents[1] / "model_cards"


def on_files(files, config):
    for card_path in sorted(CARD_DIRECTORY.glob("*.md")):
        content = card_path.read_text(encoding="utf-8").replace("](../docs/", "](../")
        files.append(File.generated(config, f"model_cards/{card_path.name}", content=content))
    return files


def on_page_markdown(markdown, **_):
    return markdown.replace("../model_cards/", "model_cards/")
