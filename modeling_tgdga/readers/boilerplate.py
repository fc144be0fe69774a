"""Detect pages that a website serves instead of an article: cookie walls, bot checks and error pages."""

import re
from collections.abc import Sequence

_BOILERPLATE_PATTERN = re.compile(
    r"(?i)(?:^\W*+|, |\bplease |\byou (?:must|need to) )"
    r"(?:enable|allow|accept|turn on) (?:\w++ ){0,2}(?:cookies|javascript|js)\b"
    r"|\b(?:cookies|javascript) (?:is|are|must be) (?:\w++ )?(?:disabled|enabled|required|turned off|blocked)"
    r"|\b(?:we|(?:this|our) (?:web ?)?site) uses? cookies|\b(?:disable|turn off) (?:your|any) ad.?block"
    r"|\b(?:are you|you(?: a|')re(?: not)?) (?:a )?(?:robot|human)\b|\bchecking your browser|\bcomplete the captcha"
    r"|^\W*+(?:error )?(?:40[134]|50[023])?\W*+(?:access denied|forbidden|(?:page )?not found)\W*+$"
    r"|\b(?:log ?in|sign in|subscribe) to (?:continue|keep reading)"
    r"|\bbrowser is (?:not supported|no longer supported|out of date)"
)
# A notice addresses its reader or refers to its own site. An article about the web merely has the same nouns.
_SITE_VOICE_PATTERN = re.compile(
    r"(?i)\b(?:you|your|(?:this|our|these) (?:cookies|(?:web ?)?site|page|partners|privacy)|try again|requested)\b"
    r"|\b(?:please|we|us)\b.{0,200}?\b(?:cookies?|javascript|browser|(?:web ?)?site|page)\b"
)
_REPORTED_SPEECH_PATTERN = re.compile(
    r"\b(?:I|[Mm]y|[Hh]e|[Ss]he|said|says?|saying|[Uu]sers|[Cc]ustomers|[Vv]isitors)\b"
)
_MAX_WORD_COUNT = 300
_MIN_CONTENT_SENTENCE_WORDS = 8


def is_boilerplate(sentences: Sequence[str]) -> bool:
    """Classify a document as boilerplate or content.

    Args:
        sentences: The normalized sentences of the document.

    Returns:
        Whether the document is short, contains a boilerplate phrase outside reported speech, and has less than a third
        of its words in content sentences. An article that starts with a cookie banner, or reports on one, is content.
    """
    word_counts = {sentence: len(sentence.split()) for sentence in sentences}
    total_word_count = sum(word_counts.values())
    if total_word_count > _MAX_WORD_COUNT:
        return False
    matching_sentences = set(filter(_BOILERPLATE_PATTERN.search, word_counts))
    if all(map(_REPORTED_SPEECH_PATTERN.search, matching_sentences)):
        return False
    content_word_count = sum(
        word_count
        for sentence, word_count in word_counts.items()
        if word_count >= _MIN_CONTENT_SENTENCE_WORDS
        and sentence not in matching_sentences
        and not _SITE_VOICE_PATTERN.search(sentence)
    )
    return 3 * content_word_count < total_word_count
