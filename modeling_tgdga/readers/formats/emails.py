"""Email: saved messages, mailboxes, and threads that were copied from a mail program."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ...nlp.normalization import normalize_text
from ...schema.conversation import Turn
from .email_headers import Header, HeaderStyle, Line, Sender, match_header, parse_sender, remove_reply_prefix
from .email_merging import merge_messages
from .email_notices import find_notices
from .email_threads import Message, split_lines, split_thread
from .mime import Email, is_mime, parse_mime
from .transcript import ConversationFormat, Omission, OmissionReason, ReadOptions, Transcript

_MAX_LEADING_CHARACTERS = 20_000
_MAX_TITLE_LINE_COUNT = 6
# Every header has one of these, so other text is rejected without splitting it.
_HEADER_HINT_PATTERN = re.compile(
    r"(?im)^[> \t*]*+(?:from|von|de|van|da|från|fra) ?\**:|\w@\w|\b(?:wrote|schrieb|écrit|escribió)\b|^subject:"
)
_TITLE_PATTERN = re.compile(r".{0,120}[^.!]")
_LABEL_PATTERN = re.compile(r"([^:]{1,60}): \S")
_TIMESTAMP_PATTERN = re.compile(r"[\[(]?\d{1,4}[:/.-]\d\d?\b|.{1,60}\d:\d\d(?: ?[AP]M)?[\])]?$|WEBVTT")
_TURN_START_PATTERN = re.compile(
    rf"(?!(?i:subject|re|fwd?|fyi|hi|hello|dear|note)\b){_LABEL_PATTERN.pattern}|{_TIMESTAMP_PATTERN.pattern}"
)
_GREETING_PATTERN = re.compile(r"^(.{1,60},)\n++")


def split_emails(emails: Sequence[Email], parent: Message | None = None) -> Iterator[Message]:
    """Yield the messages and quoted copies in decoded MIME messages, as `merge_messages` takes them.

    Args:
        emails: The output of `parse_mime`.
        parent: The message to which they are attached.
    """
    for email in emails:
        sender, recipients, time, subject = map(normalize_text, email[:4])
        root = Message(parse_sender(sender), time, recipients, subject, parent, is_marked=True)
        root.omissions += [Omission(OmissionReason.ATTACHMENT, name) for name in email.attachment_names]
        lines = split_lines(email.body)
        is_subject_only = _is_empty(lines) and remove_reply_prefix(subject) == subject
        root.omissions += [Omission(OmissionReason.METADATA, subject)] if subject and not is_subject_only else []
        yield from split_thread([Line(subject, 0), *lines] if is_subject_only else lines, root)
        yield from split_emails(email.attached_emails, root)


def split_pasted_thread(text: str, is_forced: bool = False) -> list[Message] | None:
    """Split text that was copied from a mail program.

    Args:
        text: Any text.
        is_forced: Whether `text` is known to be email.

    Returns:
        The messages and quoted copies, or `None` if `text` has no header, or is a chat in which an email was pasted.
    """
    if not (is_forced or _HEADER_HINT_PATTERN.search(text, 0, _MAX_LEADING_CHARACTERS)):
        return None
    leading_lines = split_lines(text[:_MAX_LEADING_CHARACTERS])
    headers = {index: header for index in range(len(leading_lines)) if (header := match_header(leading_lines, index))}
    if not (is_forced or _is_email(leading_lines, headers)):
        return None
    lines = split_lines(text)
    root = Message(Sender())
    start = next(iter(headers), 0)
    if headers and headers[start].style is HeaderStyle.THREAD_VIEW:
        titles = [line.text for line in lines[:start] if line.text]  # the subject and labels that a web client shows
        if len(titles) <= _MAX_TITLE_LINE_COUNT and all(_TITLE_PATTERN.fullmatch(title) for title in titles):
            root.omissions += [Omission(OmissionReason.METADATA, title) for title in titles]
            lines = lines[start:]
    return split_thread(lines, root)


def build_email_transcript(messages: Sequence[Message]) -> Transcript:
    """Return one turn for each distinct message in the output of `split_emails` or `split_pasted_thread`."""
    distinct_messages, omissions = merge_messages(messages)
    turns = [
        Turn(_get_speaker(message), " ".join(filter(None, message.lines)), message.time)
        for message in distinct_messages
    ]
    return Transcript(turns, format_name="email", omissions=omissions)


def build_email_documents(threads: Sequence[Sequence[Message]]) -> list[str]:
    """Convert emails to the documents of a cluster.

    Args:
        threads: The messages and quoted copies of each document.

    Returns:
        For each element of `threads`, its subject and those of its messages that no other element has as an original.
        Each message starts with its sender.
    """
    thread_indices = {message: index for index, messages in enumerate(threads) for message in messages}
    texts: list[list[str]] = [[] for _ in threads]
    for message in merge_messages(list(thread_indices))[0]:
        speaker = _get_speaker(message)
        text = _GREETING_PATTERN.sub(r"\1 ", "\n".join(message.lines).strip())  # keeps the label on a sentence
        texts[thread_indices[message]].append(f"{speaker}: {text}" if speaker else text)
    subjects = (next((message.subject for message in messages if message.subject), "") for messages in threads)
    return [
        "\n\n".join([remove_reply_prefix(subject), *message_texts]).strip() if message_texts else ""
        for subject, message_texts in zip(subjects, texts, strict=True)
    ]


def _parse_email(text: str, options: ReadOptions) -> Transcript | None:
    if is_mime(text):
        return build_email_transcript(list(split_emails(parse_mime(text, "The email"))))
    messages = split_pasted_thread(text, is_forced=options.input_format is not None)
    return None if messages is None else build_email_transcript(messages)


def _get_speaker(message: Message) -> str:
    return message.sender.name or message.sender.address


def _is_empty(lines: Sequence[Line]) -> bool:
    texts = [line.text for line in lines if line.text]
    return len(texts) <= 2 and len(set(find_notices(texts))) == len(texts)


def _is_email(lines: Sequence[Line], headers: Mapping[int, Header]) -> bool:
    """Return whether a header is unmistakable, and is neither pasted into a chat nor the title of a transcript."""
    if not any(
        header.sender.address or header.subject or (header.time and header.style is not HeaderStyle.THREAD_VIEW)
        for header in headers.values()
    ):
        return False
    start, header = next(iter(headers.items()))
    texts = [line.text for line in lines[:start] if line.text]
    if texts and _TURN_START_PATTERN.match(texts[0]) and "@" not in texts[0]:
        return False
    if _count_recurring_labels(texts) or 3 * sum(map(bool, map(_TIMESTAMP_PATTERN.match, texts))) > len(texts) > 2:
        return False
    body = [line.text for line in lines[start + header.line_count :] if line.text]
    has_one_header = sum(line.text.lower().startswith("from:") for line in lines) <= 1
    return not (has_one_header and 2 * _count_recurring_labels(body) > len(body))


def _count_recurring_labels(texts: Sequence[str]) -> int:
    counts = Counter(match[1] for text in texts if (match := _LABEL_PATTERN.match(text)))
    return sum(count for count in counts.values() if count > 1)


EMAIL_FORMAT = ConversationFormat(("email",), _parse_email)
