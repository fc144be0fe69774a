"""Find the disclaimers, banners and footers that mail systems add to a message."""

import itertools
import re
from collections.abc import Iterator, Sequence

_MAX_NOTICE_LINE_CHARACTERS = 400
_DEVICE = r"i?phone|ipad|android|mobile|galaxy|blackberry|samsung|\w++ device|smartphone|tablet"
_NOTICE_LINE_PATTERN = re.compile(
    rf"(?i)sent (?:from|via|with|using) (?:my (?:\w++ ){{0,3}}?(?:{_DEVICE})|outlook|mail for|yahoo mail|proton ?mail)"
    r"[^.!?,:]{0,50}\.?|get outlook for \w++(?: ?<.*>)?|\W*+(?:please )?consider the environment before printing.{0,40}"
    r"|\[quoted text hidden\]|\[(?:cid|image):[^\]]*+\]|\[message clipped\].*|reply (?:reply all )?forward"
    r"|\w++ attachments? ?• ?scanned by gmail|\W{1,4}external(?: e-?mail| sender)?\W{1,4}"
    r"|\[?(?:some people who received this message|you) don't often get email from .*"
    r"|\W*+(?:(?:confidentiality|legal) (?:notice|note)|disclaimer)\W*+"
)
_BANNER_PATTERN = re.compile(
    r"(?i)\W{0,5}(?:(?:caution|warning|attention|external(?: e-?mail| sender)?)\W{1,4})?"
    r"this (?:e-?mail|message) (?:originated|was sent|came|is) from (?:outside|an external)"
    r"|you received this message because you are subscribed|to unsubscribe from this (?:group|list)"
)
_DISCLAIMER_START_PATTERN = re.compile(
    r"(?i)\bthis (?:e-?mail|message|communication|transmission|electronic)"
    r"|^if you are not the (?:intended|named)"
)
# A disclaimer matches at least two of the groups.
_LEGAL_PHRASE_PATTERN = re.compile(
    r"(?i)(confidential)|(privileged)|(intended (?:\w++ ){0,2}(?:for|recipient|addressee))"
    r"|(in error|by mistake)|(prohibited|unauthori[sz]ed|forbidden)|(notify the sender|hereby)|(virus)"
    r"|(no liability|accept (?:any )?liability)|(those of the author)"
)
_NOTICE_TERM_PATTERN = re.compile(rf"{_LEGAL_PHRASE_PATTERN.pattern}|click|attachments|sender|delete|subscribe")
_AUTHOR_VOICE_PATTERN = re.compile(r"\bI\b|\?|^(?:Hi|Hello|Dear)\b")


def find_notices(lines: Sequence[str]) -> Iterator[int]:
    """Yield the indices of the normalized `lines` of one message that a mail system added."""
    for has_text, group in itertools.groupby(range(len(lines)), lambda index: bool(lines[index])):
        indices = list(group) if has_text else []
        texts = [lines[index] for index in indices]
        for index, text in zip(indices, texts, strict=True):
            if len(text) <= _MAX_NOTICE_LINE_CHARACTERS and _NOTICE_LINE_PATTERN.fullmatch(text):
                yield index
        # A disclaimer may follow the signature without a blank line.
        start = next((position for position, text in enumerate(texts) if _is_disclaimer_start(text)), len(texts))
        yield from indices[start : start + _count_disclaimer_lines(texts[start:])]


def _is_disclaimer_start(line: str) -> bool:
    first_sentence = re.split(r"(?<=[a-z]{3})[.!?] ", line[:_MAX_NOTICE_LINE_CHARACTERS], maxsplit=1)[0]
    is_impersonal = not _AUTHOR_VOICE_PATTERN.search(line)
    return bool(_BANNER_PATTERN.match(line) or (is_impersonal and _DISCLAIMER_START_PATTERN.search(first_sentence)))


def _count_disclaimer_lines(lines: Sequence[str]) -> int:
    text = " ".join(lines)
    if len({match.lastindex for match in _LEGAL_PHRASE_PATTERN.finditer(text)}) < 2 and not _BANNER_PATTERN.match(text):
        return 0
    # The author's text may follow directly, so it ends with the last consecutive sentence that has its vocabulary.
    line_count = 0
    for index, line in enumerate(lines):
        if line.endswith((".", "*", "!", "?")) or index == len(lines) - 1:
            sentence = " ".join(lines[line_count : index + 1])
            if line_count and (_AUTHOR_VOICE_PATTERN.search(sentence) or not _NOTICE_TERM_PATTERN.search(sentence)):
                break
            line_count = index + 1
    return line_count
