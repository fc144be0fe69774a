"""Render results as terminal text, HTML, Markdown, DOCX and CSV."""
