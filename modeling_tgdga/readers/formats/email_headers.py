"""Recognize the lines with which mail programs introduce a message within a text."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from ..dates import parse_moment

_MAX_LINE_CHARACTERS = 400
_MAX_FIELD_COUNT = 30
_ADDRESS = r"(?<![\w.+'=-])[\w.+'=-]++@[\w-]++(?:\.[\w-]++)*+"
_ADDRESS_PATTERN = re.compile(_ADDRESS)
_BRACKETED_ADDRESS_PATTERN = re.compile(rf"[<\[(] ?(?:mailto: ?)?{_ADDRESS} ?[>\])]|{_ADDRESS}|</?[oO]=[^<>]*+>|[<>]")
_RECIPIENT_PATTERN = re.compile(rf"(?:^|[,;])\s*+((?:\"[^\"]*+\"|[^,;<\"]*+(?:, [^,;<\"@]++)?) ?<{_ADDRESS}>)")
_FIELD_NAMES = {
    "sender": "from|von|de|van|da|från|fra",
    "time": "sent|date|gesendet|datum|envoyé|enviado(?: el)?|enviada em|fecha|data|verzonden|inviato|skickat|sendt",
    "recipients": "to|b?cc|an|à|pour|para|aan|a|till|til|kopie",
    "subject": "subject|betreff|objet|asunto|assunto|onderwerp|oggetto|ämne|emne",
    "other": "reply-to|importance|priority|sensitivity|attachments?|categories|organization|message-id|in-reply-to"
    "|references|mime-version|content-[a-z-]++|x-[\\w-]++|wichtigkeit|antwort an",
}
_FIELD_PATTERN = re.compile(
    r"(?i)\*{0,2}(?:" + "|".join(f"(?P<{key}>{names})" for key, names in _FIELD_NAMES.items()) + r") ?\*{0,2}:\*{0,2} ?"
)
_TITLE = (
    r"(?:begin )?(?:original|forwarded) (?:message|e-?mail|appointment)|ursprüngliche nachricht|message d'origine"
    r"|weitergeleitete nachricht|message transféré|mensaje (?:original|reenviado)|oorspronkelijk bericht"
)
_SEPARATOR_PATTERN = re.compile(
    rf"(?i)[-_=]{{5,}}+|[-=#* ]*+(?:e-?mail|message) #?\d++[-=:* ]*+|(?P<title>[-_= ]*+(?:{_TITLE}):?[-_= ]*+)"
)
_VERB = r"wrote|writes|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|skrev"
_VERB_PATTERN = re.compile(rf"(?i) (?:{_VERB})\b")
_PREPOSITION_PATTERN = re.compile(r"(?i)^[- ]*+(?:on|at|am|le|el|em|op|den|il giorno|il) ")
# The last clock time or date, after which an attribution names the sender.
_TIME_END_PATTERN = re.compile(
    r".*(?<![\w@.+:-])(?:\d{1,2}[:.h]\d\d(?::\d\d)?(?: ?(?i:[ap]\.? ?m\b\.?))?(?: (?:Uhr|[A-Z]{1,3}T|UTC)\b)?"
    r"(?: ?[-+]\d\d?(?::?\d\d)?)?|(?:19|20)\d\d(?:-\d\d-\d\d)?|\d\d?[./]\d\d?[./]\d{2,4})(?=[, ]|$)"
)
_DATE_START_PATTERN = re.compile(r"(?:\w{3},? )?(?:[A-Z][a-z]{2} \d|\d)")
_DISPLAY_NAME_PATTERN = re.compile(r"[^\s:!?]{1,40}(?: [^\s:!?]{1,40}){0,5}")
_BARE_NAME_PATTERN = re.compile(
    r"(?!(?:As|And|But|So|The|Then|He|She|They|We|You|I)\b)[^\Wa-z\d]\S*+(?:(?: \S++)*? [^\Wa-z]\S*+)?$"
)
_RECIPIENT_LINE_PATTERN = re.compile(r"(?i:to:|b?cc:|reply-to:)|to (?:(?:[A-ZÀ-Þ][^\s,]*+ ?){1,4}|[^\s,]++)(?:,|$)")
_REPLY_PREFIX_PATTERN = re.compile(r"(?i)^(?:(?:re|fwd?|aw|wg|tr|sv) ?: ?)++")
_AGE_PATTERN = re.compile(r" ?\(\d+ \w+ ago\)$")
_CONTROL_PATTERN = re.compile(r"(?i)attachments?|reply(?: all)?|forward|inbox|external|unsubscribe|[☺⭐︎ ]++")


class HeaderStyle(Enum):
    """The layout of a header, which indicates how its message relates to the text above it."""

    ATTRIBUTION = auto()  # "On DATE, NAME wrote:", above an earlier message
    TITLED_FIELDS = auto()  # "Original Message" and fields, above an earlier message
    FIELDS = auto()  # "From:" and other fields, in a thread of either direction
    THREAD_VIEW = auto()  # the sender, the date and the recipients as a web client displays them


class Sender(NamedTuple):
    """A display name and a lowercase address, either of which may be empty."""

    name: str = ""
    address: str = ""


class Header(NamedTuple):
    """The lines above a message.

    Args:
        style: Their layout.
        line_count: Their number.
        sender: The author of the message.
        time: Its date, as written.
        recipients: Its recipients, as written.
        subject: Its subject.
    """

    style: HeaderStyle
    line_count: int
    sender: Sender
    time: str = ""
    recipients: str = ""
    subject: str = ""


class Line(NamedTuple):
    """A normalized line without its `>` marks, and the number of those marks."""

    text: str
    quote_depth: int


def remove_reply_prefix(subject: str) -> str:
    """Return `subject` without `Re:`, `Fwd:` and their translations."""
    return _REPLY_PREFIX_PATTERN.sub("", subject)


def parse_sender(text: str) -> Sender:
    """Parse a `From` field as a mail program writes or displays it, such as `Li, Ana [mailto:ana@example.com]`."""
    text = re.split(r"(?i) on behalf of ", text[:_MAX_LINE_CHARACTERS])[-1]
    address = _ADDRESS_PATTERN.search(text.replace("'", " ") if text.startswith("'") else text)
    name = _BRACKETED_ADDRESS_PATTERN.sub("", text).replace('"', "").replace("\\", "").replace("mailto:", "")
    name = re.split(r" via ", name.strip(" ,;*"))[0].strip(" '")
    name = name[1:-1] if name.startswith("(") and name.endswith(")") else name
    name = re.sub(r" ?[(\[][^()\[\]]*+[)\]]$", "", name)  # a department
    surname, _, first_name = name.partition(", ")
    if first_name and not re.search(r"(?i),|^(?:jr|sr|ii+|ph\.?d|m\.?d|esq|inc|ltd|llc|cpa|mba)\b", first_name):
        name = f"{first_name} {surname}"
    return Sender(name.strip(), address[0].lower() if address else "")


def iterate_recipients(text: str) -> Iterator[Sender]:
    """Yield the recipients in a `To` field that have an address in angle brackets."""
    return (parse_sender(match[1]) for match in _RECIPIENT_PATTERN.finditer(text[:2000]))


def match_header(lines: Sequence[Line], start: int) -> Header | None:
    """Return the header that begins at the index `start` of `lines`, if there is one."""
    if not lines[start].text or len(lines[start].text) > _MAX_LINE_CHARACTERS:
        return None
    header = _match_fields(lines, start) or _match_attribution(lines, start) or _match_thread_view(lines, start)
    if header is None and start + 1 < len(lines) and _SEPARATOR_PATTERN.fullmatch(lines[start].text):
        header = _match_attribution(lines, start + 1)
        return header and header._replace(line_count=header.line_count + 1)
    return header


def _list_texts(lines: Sequence[Line], start: int, max_count: int) -> list[str]:
    """Return the following lines that have the quote depth of the first."""
    texts = []
    for line in lines[start : start + max_count]:
        if line.text and line.quote_depth != lines[start].quote_depth:
            break
        texts.append(line.text)
    return texts


def _match_fields(lines: Sequence[Line], start: int) -> Header | None:
    separator = _SEPARATOR_PATTERN.fullmatch(lines[start].text)
    if not (separator or _FIELD_PATTERN.match(lines[start].text)):
        return None
    first_index = start
    if separator:  # its fields may be quoted more deeply
        following_indices = range(start + 1, min(start + 4, len(lines)))
        first_index = next((index for index in following_indices if lines[index].text), start)
    texts = _list_texts(lines, first_index, _MAX_FIELD_COUNT)
    fields: dict[str, str] = {}
    key = ""
    line_count = 0
    for index, text in enumerate(texts):
        match = _FIELD_PATTERN.match(text)
        is_after_gap = bool(index) and not texts[index - 1]
        if match and match.lastgroup:
            is_complete = {"sender", "time", "subject"} <= fields.keys()
            is_repeated = match.lastgroup in fields and match.lastgroup not in ("recipients", "other")
            if is_repeated or (is_after_gap and is_complete and "recipients" in fields):
                break
            key = match.lastgroup
            fields[key] = f"{fields.get(key, '')}, {text[match.end() :]}".removeprefix(", ")
        elif not text:
            continue
        elif key and _is_field_continuation(key, fields[key], texts[index : index + 4], is_after_gap):
            fields[key] = f"{fields[key]} {text}".strip()
        else:
            break
        line_count = index + 1
    sender = parse_sender(fields.get("sender", ""))
    is_titled = bool(separator and separator["title"])
    # An itinerary also has "From", "To" and "Date".
    is_email = sender.address or is_titled or "subject" in fields or any(text.startswith("Sent:") for text in texts[:4])
    if not (any(sender) and len(fields) >= 2 and is_email):
        return None
    return Header(
        HeaderStyle.TITLED_FIELDS if is_titled else HeaderStyle.FIELDS,
        first_index - start + line_count,
        sender,
        *(fields.get(key, "") for key in ("time", "recipients", "subject")),
    )


def _is_field_continuation(key: str, value: str, texts: Sequence[str], is_after_gap: bool) -> bool:
    """Detect a wrapped field, or a value that is below its name."""
    if not value:
        return key != "subject" or not is_after_gap
    if is_after_gap:
        return False
    if key in ("sender", "recipients") and (value.endswith((",", ";", "<")) or texts[0].startswith("<")):
        return True
    for text in texts[1:]:
        if not text or _FIELD_PATTERN.match(text):
            return bool(text) and len(value) > 40
    return False


def _match_attribution(lines: Sequence[Line], start: int) -> Header | None:
    is_wrappable = _PREPOSITION_PATTERN.match(lines[start].text) and re.search(r"\d", lines[start].text)
    if not (is_wrappable or lines[start].text.rstrip("- ").endswith((":", ">"))):
        return None
    texts = _list_texts(lines, start, 3 if is_wrappable else 1)
    for line_count in range(1, len(texts) + 1):
        text = " ".join(texts[:line_count]).strip("- ")
        is_restarted = line_count > 1 and _PREPOSITION_PATTERN.match(texts[line_count - 1])
        if not texts[line_count - 1] or is_restarted or len(text) > _MAX_LINE_CHARACTERS:
            return None
        has_verb_or_address = _VERB_PATTERN.search(text) or (text[:1].isdigit() and text.endswith(">:"))
        if has_verb_or_address and (text.endswith(":") or texts[line_count - 1].endswith("--")):
            break
    else:
        return None
    text = _PREPOSITION_PATTERN.sub("", _VERB_PATTERN.sub("", text.rstrip(": ")))
    time_end = _TIME_END_PATTERN.match(text)
    time, sender_text = (time_end[0], text[time_end.end() :]) if time_end else ("", text)
    if not sender_text.strip(" ,"):  # "NAME wrote on DATE:"
        sender_text, _, time = re.sub(r" (?:am|op) ", " on ", text, count=1).partition(" on ")
    sender = parse_sender(sender_text)
    following_lines = [line for line in lines[start + line_count : start + line_count + 4] if line.text]
    is_above_quote = following_lines and following_lines[0].quote_depth > lines[start].quote_depth
    has_name = _DISPLAY_NAME_PATTERN.fullmatch(sender.name) and (is_above_quote or re.search(r"\d:\d\d", time))
    if not (time and is_above_quote) and not _BARE_NAME_PATTERN.match(sender.name):
        has_name = None
    if not (has_name or (sender.address and len(sender.name.split()) <= 6)):
        return None
    return Header(HeaderStyle.ATTRIBUTION, line_count, sender, time.strip(" ,"))


def _match_thread_view(lines: Sequence[Line], start: int) -> Header | None:
    """Match a sender above a date and the recipients, in either order. The date may be on the sender's line."""
    if not any(_RECIPIENT_LINE_PATTERN.match(line.text) for line in lines[start + 1 : start + 8]):
        return None
    sender_text, *texts = _list_texts(lines, start, 12)
    time = ""
    head, bracket, tail = sender_text.partition("> ")
    if bracket and _is_time(tail):
        sender_text, time = f"{head}>", tail
    sender = parse_sender(sender_text)
    is_name = _DISPLAY_NAME_PATTERN.fullmatch(sender.name) and not sender.name.endswith((",", "."))
    if not (is_name or (sender.address and not sender.name)) or _is_time(sender_text):
        return None
    recipients = subject = ""
    line_count = 1
    for index, text in enumerate(texts, 2):
        is_complete = time and recipients
        if not text or (_CONTROL_PATTERN.fullmatch(text) and not is_complete):
            continue
        if _RECIPIENT_LINE_PATTERN.match(text) and (not recipients or ":" in text[:9]):
            recipients = f"{recipients}, {text.partition(':')[2] or text[3:]}"
        elif not time and _is_time(text):
            time = text
        elif text.startswith("Subject:") and not subject:
            subject = text.removeprefix("Subject:").strip()
        else:
            break
        line_count = index
    if not (time and recipients):
        return None
    return Header(HeaderStyle.THREAD_VIEW, line_count, sender, _AGE_PATTERN.sub("", time), recipients, subject)


def _is_time(text: str) -> bool:
    text = _AGE_PATTERN.sub("", text)
    is_short = len(text) <= 45 and _DATE_START_PATTERN.match(text) and re.search(r"(?i)(?:\d|[ap]\.?m\.?)$", text)
    return bool(is_short and any(parse_moment(text, order) for order in ("dmy", "mdy")))
