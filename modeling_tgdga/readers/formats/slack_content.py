"""The text of Slack's blocks and attachments, in Slack's `mrkdwn` notation."""

from collections.abc import Mapping

from ..fields import Record, get_records, get_string
from .entries import join_passages

_CONTROL_TYPES = ("actions", "button", "image", "input", "divider")
_INLINE_CONTAINER_TYPES = ("rich_text_section", "rich_text_quote", "rich_text_preformatted")
_REFERENCE_FORMATS = {
    "user": ("user_id", "<@{}>"),
    "channel": ("channel_id", "<#{}>"),
    "broadcast": ("range", "<!{}>"),
    "emoji": ("name", ":{}:"),
}
_MAX_BLOCK_DEPTH = 8


def get_message_text(message: Record) -> str:
    """Combine `text` with the blocks. It mirrors a `rich_text` block, but only summarizes the blocks of an app."""
    text = message.get("text") or ""
    blocks = [block for block in get_records(message, "blocks") if not text or block.get("type") != "rich_text"]
    block_text = join_passages(_get_block_text(block, 0) for block in blocks)
    return join_distinct_texts(text, block_text)


def get_attachment_text(attachment: Record) -> str:
    """Return the visible text of a legacy attachment, or else its `fallback`."""
    texts = [get_string(attachment, key) for key in ("pretext", "title", "text")]
    for field in get_records(attachment, "fields"):
        texts.append(": ".join(filter(None, (get_string(field, "title"), get_string(field, "value")))))
    texts += [_get_block_text(block, 0) for block in get_records(attachment, "blocks")]
    return join_passages(texts) or get_string(attachment, "fallback")


def join_distinct_texts(first_text: str, second_text: str) -> str:
    """Join two texts, or return the longer one if it contains the other."""
    first_key, second_key = (text.replace("*", "").strip() for text in (first_text, second_text))
    if first_key in second_key:
        return second_text
    return first_text if second_key in first_key else join_passages([first_text, second_text])


def _get_block_text(block: Record, depth: int) -> str:
    block_type = get_string(block, "type")
    if block_type in _CONTROL_TYPES or depth > _MAX_BLOCK_DEPTH:
        return ""
    if block_type in _REFERENCE_FORMATS:
        key, template = _REFERENCE_FORMATS[block_type]
        return template.format(get_string(block, key))
    text = block.get("text")
    children = [*([text] if isinstance(text, Mapping) else []), *get_records(block, "fields")]
    children += get_records(block, "elements")
    separator = "" if block_type in _INLINE_CONTAINER_TYPES else " "
    return separator.join(_get_block_text(child, depth + 1) for child in children) or get_string(block, "text", "url")
