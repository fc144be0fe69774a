"""Decode `.eml` and `.mbox` files with the standard library's MIME parser."""

import codecs
import email
import email.errors
import email.header
import re
from collections.abc import Iterator
from email.message import Message
from typing import NamedTuple, cast

from ...errors import InputError
from ..encodings import decode_text, detect_unicode_encoding, find_declared_charset
from ..limits import MAX_SERIALIZED_CHARACTERS, check_length
from .document_tables import format_rows_as_lines
from .html_text import extract_html_paragraphs

_ENVELOPE = r"From \S++ ++\w{3},? [^\n]{0,30}\d:\d\d[^\n]*+\n"
_ENVELOPE_PATTERN = re.compile(f"(?m)^{_ENVELOPE}".encode())
_ESCAPED_FROM_PATTERN = re.compile(rb"(?m)^>(?=>*+From )")
_HEADER_SECTION_PATTERN = re.compile(rf"\s*+(?P<envelope>{_ENVELOPE})?(?:[\w.-]++:.*+\n(?:[ \t]++\S.*+\n)*+)++")
_SENDER_FIELD_PATTERN = re.compile(r"(?im)^from:")
# Fields that a mail program does not display, and the date notation of RFC 5322.
_TRANSPORT_FIELD_PATTERN = re.compile(
    r"(?im)^(?:message-id|mime-version|content-type|received|return-path|delivered-to):"
    r"|^date: .{10,30}:\d\d [-+]\d{4}|^from:.{0,80}=\?"
)
_SOFT_BREAK_PATTERN = re.compile(r"(?<!--) \n>*+ ?")
_MAX_FIELD_CHARACTERS = 1000
_MIN_PLAIN_PART_FRACTION = 0.1
_ENCRYPTED_TYPES = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


class Email(NamedTuple):
    """The decoded content of one MIME message.

    Args:
        sender: The `From` field.
        recipients: The `To` and `Cc` fields.
        time: The `Date` field.
        subject: The `Subject` field.
        body: The text, in which quoted lines start with `>`.
        attachment_names: The file name or the type of each part that is not read.
        attached_emails: The messages that are forwarded as attachments.
    """

    sender: str
    recipients: str
    time: str
    subject: str
    body: str
    attachment_names: list[str]
    attached_emails: list["Email"]


def is_mime(text: str) -> bool:
    """Return whether `text` starts as a saved message or a mailbox, rather than as text copied from a mail program."""
    header = _HEADER_SECTION_PATTERN.match(text)
    if header is None or not _SENDER_FIELD_PATTERN.search(header[0]):
        return False
    return bool(header["envelope"] or _TRANSPORT_FIELD_PATTERN.search(header[0]))


def parse_mime(content: bytes | str, name: str) -> list[Email]:
    """Decode the messages of a file for which `is_mime` is true.

    Args:
        content: The file. If it is already decoded, the charsets of parts without a transfer encoding are ignored.
        name: Its name in messages.

    Returns:
        The messages in the file's order.

    Raises:
        InputError: If a message is encrypted, nested too deeply or not valid in its charset, or the text is too long.
    """
    if isinstance(content, bytes) and detect_unicode_encoding(content) != "utf-8-sig":
        content = decode_text(content, name)
    data = content.encode(errors="replace") if isinstance(content, str) else content
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    sources = [data]
    if _ENVELOPE_PATTERN.match(data):
        sources = [_ESCAPED_FROM_PATTERN.sub(b"", source) for source in _ENVELOPE_PATTERN.split(data)[1:]]
    emails = []
    character_count = 0
    for number, source in enumerate(sources, 1):
        decoder = _MessageDecoder(f"{name}, message {number}," if sources[1:] else name, isinstance(content, str))
        try:
            emails.append(decoder.decode_message(email.message_from_bytes(source)))
        except RecursionError as error:
            raise InputError(f"{decoder.name} has MIME parts that are nested too deeply.") from error
        character_count += len(emails[-1].body)
        check_length(character_count, MAX_SERIALIZED_CHARACTERS, name)
    return emails


class _MessageDecoder(NamedTuple):
    name: str
    is_transcoded: bool

    def decode_message(self, message: Message) -> Email:
        raw_fields = {key.lower(): value for key, value in reversed(list(message.raw_items()))}
        sender, to, cc, time, subject = (
            self._decode_field(raw_fields.get(key, ""), message) for key in ("from", "to", "cc", "date", "subject")
        )
        result = Email(sender, f"{to}, {cc}", time, subject, "", [], [])
        return result._replace(body="\n\n".join(self._iterate_texts(message, result)))

    def _iterate_texts(self, part: Message, result: Email) -> Iterator[str]:
        """Yield the texts that a mail program displays, and add the other parts to `result`."""
        content_type = part.get_content_type()
        children = cast(list[Message], part.get_payload()) if part.is_multipart() else []
        if content_type in _ENCRYPTED_TYPES:
            raise InputError(f"{self.name} is an S/MIME or encrypted email; copy its text from the mail program.")
        if content_type in ("message/rfc822", "message/global"):
            result.attached_emails.extend(map(self.decode_message, children))
        elif content_type == "multipart/alternative" and children:
            texts = ["\n\n".join(self._iterate_texts(child, result)).strip() for child in children]
            # The plain part is first. It may be only a notice that the message is HTML.
            min_length = _MIN_PLAIN_PART_FRACTION * max(map(len, texts))
            is_notice = len(texts[0]) < 200 and "html" in texts[0].lower() and "html" not in texts[-1].lower()
            yield max(texts[::-1], key=bool) if is_notice or len(texts[0]) < min_length else texts[0]
        elif content_type.startswith("multipart/") and children:
            for child in children:
                yield from self._iterate_texts(child, result)
        elif part.get_content_disposition() == "attachment" or not (
            content_type in ("text/plain", "text/html") or content_type.startswith("multipart/")
        ):
            result.attachment_names.append(self._decode_field(part.get_filename() or content_type, part))
        else:
            yield self._decode_body(part)

    def _decode_body(self, part: Message) -> str:
        data = cast(bytes, part.get_payload(decode=True) or b"")
        is_html = part.get_content_type() == "text/html"
        charset = part.get_content_charset() or (find_declared_charset(data) if is_html else None)
        if self.is_transcoded and not str(part.get_payload()).isascii():
            charset = "utf-8"
        text = decode_text(data, self.name, charset)
        if is_html:
            return "\n".join(extract_html_paragraphs(text, format_rows_as_lines, is_email=True))
        return _SOFT_BREAK_PATTERN.sub("", text) if str(part.get_param("delsp")).lower() == "yes" else text

    def _decode_field(self, value: str, message: Message) -> str:
        data = value[:_MAX_FIELD_CHARACTERS].encode(errors="surrogateescape")
        text = data.decode(errors="ignore")
        if not (self.is_transcoded or data.isascii()) and text.isascii():  # not UTF-8, which RFC 6532 allows
            text = decode_text(data, self.name, message.get_content_charset())
        text = " ".join(text.split())
        try:
            chunks = email.header.decode_header(text)
        except email.errors.HeaderParseError:
            return text
        if isinstance(chunks[0][0], str):
            return text
        return "".join(
            decode_text(chunk, self.name, charset) if charset else chunk.decode("raw-unicode-escape", "replace")
            for chunk, charset in chunks
        )
