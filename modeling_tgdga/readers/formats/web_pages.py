"""Extract the article from a saved web page."""

import logging
import warnings

from .document_tables import format_rows_as_sentences
from .html_text import HtmlScanner, extract_html_paragraphs

logger = logging.getLogger(__name__)

# trafilatura is superlinear in the element count, and libxml2's tree builder in the attribute count of an element.
MAX_ELEMENT_COUNT = 20_000
MAX_ATTRIBUTE_COUNT = 500
_NAVIGATION_TAGS = ("nav", "aside", "footer")


def extract_article(text: str) -> list[str]:
    """Extract the article of an HTML page with trafilatura.

    Args:
        text: The page.

    Returns:
        The article's paragraphs. If the page has no article or exceeds the limits on elements or attributes, those of
        its visible text are returned and a warning is logged.

    Raises:
        InputError: If the elements are nested too deeply.
    """
    with warnings.catch_warnings():  # it probes urllib3 for SOCKS support, which warns if that is not installed
        warnings.filterwarnings("ignore", "SOCKS support")
        import trafilatura  # slow to import

    scanner = HtmlScanner(format_rows_as_sentences, excluded_tags=_NAVIGATION_TAGS)
    visible_paragraphs = scanner.extract_paragraphs(text)
    if scanner.element_count > MAX_ELEMENT_COUNT or scanner.max_attribute_count > MAX_ATTRIBUTE_COUNT:
        logger.warning("An HTML document is too complex for article extraction, so its visible text is used.")
        return visible_paragraphs
    article = trafilatura.extract(text, include_comments=False, favor_precision=True, output_format="html")
    paragraphs = extract_html_paragraphs(article or "", format_rows_as_sentences)
    if not paragraphs:
        logger.warning("No article was identified in an HTML document, so its visible text is used.")
    return paragraphs or visible_paragraphs
