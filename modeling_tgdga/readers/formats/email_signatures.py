"""Separate what the author of an email wrote from its signature and from the notices of mail systems."""

import itertools
import re
from collections.abc import Collection, Sequence

from .email_notices import find_notices
from .transcript import Omission, OmissionReason

SIGNATURE_DELIMITER = "-- "  # RFC 3676; the space distinguishes it from a rule that the author typed
_MAX_SIGNATURE_LINE_COUNT = 25
_MAX_SIGNATURE_LINE_CHARACTERS = 200
_CLOSING = (
    r"(?:(?:with )?(?:(?:very )?best|kind(?:est)?|warm(?:est)?|many|all the|thanks? (?:and|&)(?: best| kind)?) )?"
    r"(?:regards|wishes|best|thanks?(?: you)?(?: again| so much| in advance| all)?)|cheers|thx|br|rgds|warmly"
    r"|(?:yours )?(?:sincerely|faithfully|truly)|yours|respectfully|take care|(?:talk|speak) soon|cordialement|saludos"
    r"|(?:mit freundlichen|viele|beste) grüßen?|met vriendelijke groet(?:en)?"
)
_CLOSING_PATTERN = re.compile(
    rf"(?i)(?:{_CLOSING})(?:,? ?[/|] ?(?:{_CLOSING}))*+(?:[,.!]*+|, (?P<name>[\w .'’-]{{1,40}}),?)"
)
_PERSON_PATTERN = re.compile(r"[A-ZÀ-Þ][\w.'’-]*+(?: [A-ZÀ-Þ][\w.'’-]*+){0,3}(?: [Tt]eam)?")
_RULE_PATTERN = re.compile(r"[-_=*~—]{2,}+")
_POSTSCRIPT_PATTERN = re.compile(r"(?i)p\.?p?\.?s\b")
_LIST_ITEM_PATTERN = re.compile(r"[-*•] |\d{1,2}[.)] ")
_CONTACT_PATTERN = re.compile(
    r"(?i)\w@\w|https?://|www\.|\w\.(?:com|org|net|io)\b|mailing list$| [|•·] |\d{3}[ .)-]{1,2}\d{3}|\+\d"
)
_STATEMENT_PATTERN = re.compile(
    r"\?$|[$€£]\d|\b(?:I|[Ww]e|[Pp]lease|is|are|was|will|can|must|has|have|should|need|needs|by|until|due|don't)\b"
    r"|(?i:\b(?:today|tomorrow|btw|also|fyi|not|(?:mon|tues|wednes|thurs|fri)day)\b(?! ?(?:[-–]|to )))|\bat \d\d?\b"
)
_REGISTRATION_PATTERN = re.compile(r"(?i)\bregistered (?:in|office|charity)\b|\b(?:company|vat) (?:number|no\b)")
_ORGANIZATION_PATTERN = re.compile(
    r"(?i)manager|director|officer|engineer|head of|\b(?:lead|vp|c[eoft]o|inc|ltd|llc|gmbh|co|corp)\b|president|analyst"
    r"|assistant|consultant|coordinator|specialist|partner|founder|professor|department|university|team|[,&\d]"
)
_NAME_WORD_PATTERN = re.compile(r"[^\W\d_]+")
_LINK_TARGET_PATTERN = re.compile(r" ?<(?:mailto:|https?://|tel:)[^<> ]*+>|\[(?:cid|image):[^\[\]]*+\]")


def split_signature(lines: Sequence[str], author: str) -> tuple[list[str], list[Omission]]:
    """Remove the lines of a message that its author did not write for it.

    Args:
        lines: The normalized lines of one message, without its quotations.
        author: The author's name, or the local part of the address.

    Returns:
        The remaining lines, including blank ones, and one omission for each removed line. A sentence or a postscript
        after the signature remains.
    """
    names = _NAME_WORD_PATTERN.findall(author.lower())
    omitted_indices = set(find_notices(lines))
    indices = [index for index, line in enumerate(lines) if line and index not in omitted_indices]
    texts = [lines[index] for index in indices]
    postscript = next(
        (position for position, text in enumerate(texts) if position and _POSTSCRIPT_PATTERN.match(text)), len(texts)
    )
    for position in range(max(1, postscript - _MAX_SIGNATURE_LINE_COUNT), postscript):
        starts_paragraph = not lines[indices[position] - 1]
        if line_count := _measure_signature(texts[position - 1], texts[position:postscript], names, starts_paragraph):
            omitted_indices.update(indices[position : min(postscript, position + line_count)])
            break
    omitted_indices.update(
        index for index in indices if _RULE_PATTERN.fullmatch(lines[index]) and len(lines[index]) > 4
    )
    omissions = [Omission(OmissionReason.SIGNATURE, lines[index]) for index in sorted(omitted_indices)]
    retained_lines = [_remove_link_targets(line) for index, line in enumerate(lines) if index not in omitted_indices]
    return retained_lines, omissions


def find_signed_name(lines: Sequence[str], names: Collection[str]) -> str:
    """Return the one of `names` with which `lines` are signed, in full or by its first word, or an empty string."""
    last_lines = {line.strip("-–— ,.").lower() for line in list(filter(None, lines))[1:][-_MAX_SIGNATURE_LINE_COUNT:]}
    matches = {name for name in names if not last_lines.isdisjoint((name.lower(), name.partition(" ")[0].lower()))}
    return matches.pop() if len(matches) == 1 else ""


def _measure_signature(previous_text: str, texts: Sequence[str], names: Collection[str], starts_paragraph: bool) -> int:
    """Return the number of leading `texts` that are a signature, or 0 if the first one does not start a signature."""
    first_text = texts[0]
    if first_text == SIGNATURE_DELIMITER:
        return len(texts)
    if len(first_text) > _MAX_SIGNATURE_LINE_CHARACTERS or previous_text.endswith(":"):
        return 0
    closing = _CLOSING_PATTERN.fullmatch(first_text)
    is_rule = _RULE_PATTERN.fullmatch(first_text)
    is_separate = starts_paragraph or previous_text.endswith((".", "!", "?"))
    if not (closing or is_rule or (is_separate and _is_author_name(first_text, names))):
        return 0
    line_count = 1 + sum(1 for _ in itertools.takewhile(_is_signature_line, texts[1:]))
    is_final = line_count == len(texts)
    has_contact = any(map(_CONTACT_PATTERN.search, texts[:line_count]))
    is_signed = any(_is_author_name(text, names) for text in texts[1:3])
    if is_rule:
        is_delimiter = first_text == "--" and (is_signed or has_contact)  # a mail program removed its space
        is_footer = len(texts) == 1 or texts[1].endswith(" mailing list") or _REGISTRATION_PATTERN.search(texts[1])
        return len(texts) if is_delimiter else line_count if is_signed or is_footer else 0
    if closing is None:
        is_list_of_names = line_count > 2 and not any(map(_ORGANIZATION_PATTERN.search, texts[:line_count]))
        return line_count if has_contact or (is_final and not is_list_of_names) else 0
    if closing["name"] and not (is_signed and first_text.endswith(",")):  # "Thanks, Ana" may address the recipient
        return line_count if _is_author_name(closing["name"], names) else 0
    if is_signed or len(texts) == 1:
        return max(line_count, 2)
    has_other_name = line_count > 1 and _PERSON_PATTERN.fullmatch(texts[1])  # as below a message of a team
    return line_count if has_other_name and (first_text.endswith(",") or is_final) else 0


def _is_author_name(text: str, names: Collection[str]) -> bool:
    """Accept the author's name, a short form of it or its initials, alone or before a title."""
    if len(text) > _MAX_SIGNATURE_LINE_CHARACTERS or _STATEMENT_PATTERN.search(text):
        return False
    name, *title = re.split(r" [|•·–-] |, | \(", text.strip("-–—~/*_ "), maxsplit=1)
    words = [word for word in _NAME_WORD_PATTERN.findall(name.lower()) if word not in ("dr", "prof")]
    if not 0 < len(words) <= 5 or re.search(r"[\d:]", name) or (title and len(words) == 1 and ", " in text):
        return False
    if name.isupper() and sorted("".join(words)) == sorted(word[0] for word in names):
        return True
    is_distinctive = len(words[0]) > 2 or len(words) > 1 or words[0] in names or text[0] in "-–—/"
    return is_distinctive and all(any(full_word.startswith(word) for full_word in names) for word in words)


def _is_signature_line(text: str) -> bool:
    """Accept a name, a job title, an address or contact details, none of which is a statement."""
    text = _LINK_TARGET_PATTERN.sub("", text)
    if _REGISTRATION_PATTERN.search(text) or _CLOSING_PATTERN.fullmatch(text):
        return True
    if len(text) > _MAX_SIGNATURE_LINE_CHARACTERS or _LIST_ITEM_PATTERN.match(text) or _STATEMENT_PATTERN.search(text):
        return False
    words = [word for word in _NAME_WORD_PATTERN.findall(text) if len(word) > 1]
    lowercase_count = sum(word.islower() for word in words)
    if _CONTACT_PATTERN.search(text):
        return not (text.endswith(".") and lowercase_count > 4)
    if text.endswith((".", "!", ":")):
        return not lowercase_count and not text.endswith(":") and (len(words) > 1 or len(text) <= 3)
    return lowercase_count <= (2 if text[:1].islower() else 6)


def _remove_link_targets(line: str) -> str:
    """Remove the targets that Outlook writes after the text of a link, unless the line is only a link."""
    return _LINK_TARGET_PATTERN.sub("", line).strip() or line
