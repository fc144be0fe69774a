"""The supported formats, in detection order. Each function returns `None` for input in another format."""

from collections.abc import Callable

from ..archives import Archive
from .captions import CAPTIONS_FORMAT
from .emails import EMAIL_FORMAT
from .json_exports import read_json_export
from .json_messages import JSON_FORMAT
from .slack_exports import read_slack_export
from .tables import TABLE_FORMAT
from .text_transcripts import TEXT_FORMAT
from .transcript import ConversationFormat, ReadOptions, Transcript

# The last format accepts any text.
CONVERSATION_FORMATS: tuple[ConversationFormat, ...] = (
    JSON_FORMAT,
    EMAIL_FORMAT,
    CAPTIONS_FORMAT,
    TABLE_FORMAT,
    TEXT_FORMAT,
)
INPUT_FORMAT_NAMES = tuple(name for conversation_format in CONVERSATION_FORMATS for name in conversation_format.names)

# Each takes a directory or a zip file. An archive that none accepts must contain exactly one chat file.
EXPORT_READERS: tuple[Callable[[Archive, ReadOptions], Transcript | None], ...] = (read_slack_export, read_json_export)
