"""Name the speakers of a parsed conversation, and restrict it to a time range."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..errors import InputError
from ..nlp.normalization import normalize_text
from ..schema.conversation import Conversation, get_speakers
from .formats.transcript import OmissionReason
from .limits import MAX_CONVERSATION_CHARACTERS, check_length
from .time_ranges import parse_bound, select_time_range

_MAX_NAME_CHARACTERS = 100


@dataclass(frozen=True)
class TurnSelection:
    """The turns to keep, and the names of their speakers.

    Args:
        speakers: The new name for each speaker label, which matches in any case. Several labels may get one name.
        since: The first date or time to keep, such as `2025-03-04`, `2025-03-04 14:30` or `14:30`.
        until: The last date or time to keep.
        date_order: `dmy`, `mdy` or `ymd`, for a conversation whose numeric dates are ambiguous.

    Raises:
        InputError: If a label or a name is empty, a name is too long, or a bound is not a date or a time.
    """

    speakers: Mapping[str, str] = field(default_factory=dict)
    since: str | None = None
    until: str | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        for label, name in self.speakers.items():
            if not (normalize_text(label) and 0 < len(normalize_text(name)) <= _MAX_NAME_CHARACTERS):
                raise InputError(
                    f"A speaker needs a label and a name of 1 to {_MAX_NAME_CHARACTERS} characters, got "
                    f"{label!r:.60} and {name!r:.60}.",
                    "speaker",
                )
        for parameter, text in (("since", self.since), ("until", self.until)):
            if text is not None:
                parse_bound(text, parameter, is_elapsed=True)

    def __bool__(self) -> bool:
        return bool(self.speakers or self.since or self.until)

    def apply(self, conversation: Conversation, ignore_missing_speakers: bool = False) -> Conversation:
        """Rename the speakers, and remove the turns outside the time range.

        Args:
            conversation: A parsed conversation.
            ignore_missing_speakers: Whether a label may be absent, as in one of many rows.

        Returns:
            The conversation, whose `omitted_counts` include the removed turns.

        Raises:
            InputError: If a label is not a speaker, or `select_time_range` rejects the range.
        """
        if self.speakers:
            conversation = self._rename_speakers(conversation, ignore_missing_speakers)
        if not (self.since or self.until):
            return conversation
        turns = select_time_range(conversation, self.since, self.until, self.date_order)
        omitted_counts = dict(conversation.omitted_counts)
        if len(turns) < len(conversation):
            omitted_counts[OmissionReason.OUT_OF_RANGE.value] = len(conversation) - len(turns)
        return conversation.replace_turns(turns).attach_origin(conversation.input_format, omitted_counts)

    def _rename_speakers(self, conversation: Conversation, ignore_missing_speakers: bool) -> Conversation:
        speakers = get_speakers(conversation)
        names: dict[str, str] = {}
        for raw_label, name in self.speakers.items():
            label = normalize_text(raw_label)
            matches = [label] if label in speakers else [item for item in speakers if item.lower() == label.lower()]
            if not (matches or ignore_missing_speakers):
                listed_speakers = ", ".join(f"{speaker!r:.60}" for speaker in speakers[:20]) or "none"
                raise InputError(f"{label!r:.60} is not a speaker; the speakers are {listed_speakers}.", "speaker")
            names.update(dict.fromkeys(matches, normalize_text(name)))
        # A label such as SPEAKER_00 or U01 is never an ordinary word, so its mentions are renamed too.
        identifiers = [label for label in names if re.search(r"[\d_]", label) and re.search(r"[^\W\d_]", label)]
        alternatives = "|".join(map(re.escape, sorted(identifiers, key=len, reverse=True))) or "(?!)"
        mention_pattern = re.compile(rf"(?<!\w)(?:{alternatives})(?!\w)")
        turns = [
            turn._replace(
                speaker=names.get(turn.speaker, turn.speaker),
                text=mention_pattern.sub(lambda match: names[match[0]], turn.text),
            )
            for turn in conversation
        ]
        check_length(sum(len(turn.text) for turn in turns), MAX_CONVERSATION_CHARACTERS, "The conversation")
        return conversation.replace_turns(turns)


NO_SELECTION = TurnSelection()
