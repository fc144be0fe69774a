"""Reduce the messages and quoted copies of a thread to one message each, oldest first."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from .email_headers import Sender, iterate_recipients, parse_sender
from .email_signatures import find_signed_name, split_signature
from .email_threads import MAX_ZONE_SECONDS, Message
from .transcript import Omission, OmissionReason

_SHINGLE_WORD_COUNT = 4
_MIN_DISTINCTIVE_WORD_COUNT = 12  # a longer text that recurs is a copy, whatever its header says
_MAX_CANDIDATE_COUNT = 20
_WORD_PATTERN = re.compile(r"[^\W_]+")
_LINK_PATTERN = re.compile(r"<?(?:https?://|mailto:)\S++")  # mail systems rewrite links


def merge_messages(messages: Sequence[Message]) -> tuple[list[Message], list[Omission]]:
    """Remove signatures and repeated messages. The messages are modified.

    Args:
        messages: The output of `split_thread` for each email.

    Returns:
        The distinct messages that have text, oldest first, and everything else as omissions. Lines that a reply inserts
        into its copy of a message move to that reply.
    """
    _complete_senders(messages)
    omissions = [omission for message in messages for omission in message.omissions]
    sort_keys = _compute_sort_keys(messages)
    index = _MessageIndex(messages)
    originals: dict[Message, Message] = {}
    # A copy is the more reliable the fewer replies it has passed through.
    for message in sorted(messages, key=lambda message: (not any(message.sender), -sort_keys[message][1])):
        all_words = _list_words(message.lines)
        name = message.sender.name or message.sender.address.partition("@")[0]
        message.lines, signature = split_signature(message.lines, name)
        omissions += signature
        original = index.find_original(message)
        if original is None:
            index.add_message(message, all_words)
            originals[message] = message
            continue
        originals[message] = original
        is_inserted = message.parent is not None and not message.is_marked
        author = originals.get(message.parent, message.parent) if is_inserted and message.parent else original
        new_indices = index.find_new_lines(message.lines, original)
        for line_index, line in enumerate(message.lines):
            if line_index in new_indices:
                author.lines.append(line)
            elif line:
                omissions.append(Omission(OmissionReason.QUOTATION, line))
        index.add_words(original, all_words)
    distinct_messages = [message for message in messages if originals[message] is message and any(message.lines)]
    return sorted(distinct_messages, key=sort_keys.__getitem__), omissions


class _MessageIndex:
    """Finds earlier occurrences by word sequences, which rewrapping does not change."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self._roots: dict[Message, Message] = {}
        for message in messages:
            self._roots[message] = self._roots[message.parent] if message.parent else message
        self._shingles: dict[Message, set[int]] = {}
        self._texts: dict[Message, str] = {}
        self._messages_by_shingle: dict[int, list[Message]] = defaultdict(list)

    def add_message(self, message: Message, words: Sequence[str]) -> None:
        self._shingles[message] = set()
        self._texts[message] = " ".join(["", *words, ""])
        self.add_words(message, words)
        self.add_words(message, _list_words(message.lines))
        for key in _list_lookup_keys(message):
            self._messages_by_shingle[key].append(message)

    def add_words(self, message: Message, words: Sequence[str]) -> None:
        new_shingles = set(_iterate_shingles(words)) - self._shingles[message]
        self._shingles[message] |= new_shingles
        for shingle in new_shingles:
            if len(self._messages_by_shingle[shingle]) < _MAX_CANDIDATE_COUNT:
                self._messages_by_shingle[shingle].append(message)

    def find_original(self, message: Message) -> Message | None:
        words = _list_words(message.lines)
        shingles = list(_iterate_shingles(words))
        keys = [*_list_lookup_keys(message), *shingles[:: max(1, len(shingles) // 8)]]
        candidates = (item for key in keys for item in self._messages_by_shingle.get(key, ())[-_MAX_CANDIDATE_COUNT:])
        shingle_set = set(shingles)
        copies = (item for item in dict.fromkeys(candidates) if self._is_copy(message, words, shingle_set, item))
        return next(copies, None) if words else None

    def find_new_lines(self, lines: Sequence[str], original: Message) -> set[int]:
        """Return the indices of the lines of which several words, or more than half, are not in `original`."""
        line_words = [_list_words([line]) for line in lines]
        words = [word for items in line_words for word in items]
        is_known = [False] * len(words)
        for start, shingle in enumerate(_iterate_shingles(words)):
            if shingle in self._shingles[original]:
                is_known[start : start + _SHINGLE_WORD_COUNT] = [True] * _SHINGLE_WORD_COUNT
        new_indices = set()
        start = 0
        for index, items in enumerate(line_words):
            known_count = sum(is_known[start : start + len(items)])
            start += len(items)
            if len(items) - known_count > min(2, len(items) // 2) and not self._has_words(original, items):
                new_indices.add(index)
        return new_indices

    def _has_words(self, message: Message, words: Sequence[str]) -> bool:
        # The search is bounded, so that many short lines in a long message take linear time.
        return self._texts[message].find(" ".join(["", *words, ""]), 0, 20_000) >= 0

    def _is_copy(self, message: Message, words: Sequence[str], shingles: set[int], candidate: Message) -> bool:
        if candidate is message.parent or not _is_same_sender(message, candidate):
            return False
        shared_count = len(shingles & self._shingles[candidate])
        is_contained = shared_count == len(shingles) if shingles else self._has_words(candidate, words)
        if message.parent is None and candidate.parent is None:  # the same file twice, or one message in two mailboxes
            return is_contained and (message.sender, message.time) == (candidate.sender, candidate.time)
        if is_contained and (len(words) >= _MIN_DISTINCTIVE_WORD_COUNT or not any(message.sender)):
            return True
        if self._roots[message] is self._roots[candidate] and any(message.sender):
            is_simultaneous = bool(message.time) and message.time == candidate.time
        else:
            is_simultaneous = _has_compatible_date(message, candidate)
        if not is_simultaneous:
            return False
        if is_contained:
            return len(words) > 2 or message.time == candidate.time or words == _list_words(candidate.lines[:50])
        # A copy may be trimmed or have insertions, but some of its lines are unchanged.
        new_line_count = len(self.find_new_lines(message.lines, candidate))
        shared_fraction = shared_count / max(1, min(len(shingles), len(self._shingles[candidate])))
        has_dates = bool(message.moment and candidate.moment)
        is_similar = shared_fraction > (0.3 if has_dates else 0.75) and new_line_count < sum(map(bool, message.lines))
        return not new_line_count or (is_similar and any(message.sender))


def _list_words(lines: Sequence[str]) -> list[str]:
    text = " ".join(lines).lower()
    return _WORD_PATTERN.findall(_LINK_PATTERN.sub("", text)) or text.split()


def _iterate_shingles(words: Sequence[str]) -> Iterator[int]:
    return map(hash, zip(*(words[offset:] for offset in range(_SHINGLE_WORD_COUNT)), strict=False))


def _list_lookup_keys(message: Message) -> list[int]:
    """Return keys for a message that is too short for shingles, or whose shingles are too common."""
    minute = message.moment.count_seconds() // 60 if message.moment else None
    words = tuple(_list_words(message.lines))
    return [
        hash((message.sender.name, minute)),
        hash((words, minute and (minute // 1440, minute % 15))),
        hash(words),
        *map(hash, words[:1]),
    ]


def _is_same_sender(first: Message, second: Message) -> bool:
    if first.sender.address and first.sender.address == second.sender.address:
        return True
    first_words, second_words = (set(message.sender.name.lower().split()) for message in (first, second))
    if not (first_words and second_words):
        return not (first.sender.address and second.sender.address)
    return first_words <= second_words or second_words <= first_words


def _has_compatible_date(first: Message, second: Message) -> bool:
    """Allow for the time zone of the quoting program, and for a date of receipt that is some minutes later."""
    if not (first.moment and second.moment):
        return True
    difference = abs(first.moment.count_seconds() - second.moment.count_seconds())
    if first.moment.seconds is None or second.moment.seconds is None:
        return difference <= 2 * 86_400
    return difference <= MAX_ZONE_SECONDS and min(difference % 900, -difference % 900) <= 120


def _complete_senders(messages: Sequence[Message]) -> None:
    """Give each address one name, and name the unlabelled top of a pasted thread by its signature."""
    people = [message.sender for message in messages]
    people += [recipient for message in messages for recipient in iterate_recipients(message.recipients)]
    names = {person.address: person.name for person in reversed(people) if person.address and person.name}
    address_names: dict[str, set[str]] = defaultdict(set)
    for message in messages:
        if message.sender.name:
            address_names[message.sender.address].add(message.sender.name.lower().split()[0])
    known_names = {person.name for person in people if person.name}
    for message in messages:
        name, address = message.sender
        # A mailing list or a ticket system sends the messages of several people from one address.
        if address in names and (not name or len(address_names[address]) == 1):
            message.sender = Sender(names[address], address)
        elif not (name or address or message.parent):
            recipients = (name for other in messages[:5] for name in other.recipients.split(";") if "@" not in name)
            candidates = known_names | {parse_sender(name).name for name in recipients} - {""}
            message.sender = Sender(find_signed_name(message.lines, candidates))


def _compute_sort_keys(messages: Sequence[Message]) -> dict[Message, tuple[int, int]]:
    """Return the time and the negative quotation level of each message. A quoted message precedes its parent."""
    keys: dict[Message, tuple[int, int]] = {}
    utc_offsets: dict[Message, int] = {}
    dated_moment = next((message.moment for message in messages if message.moment), None)
    previous_seconds = dated_moment.count_seconds() if dated_moment else 0
    for message in messages:
        parent, moment = message.parent, message.moment
        utc_offsets[message] = utc_offsets[parent] if parent else 0
        if moment and moment.utc_offset is not None:
            utc_offsets[message] = moment.utc_offset
        seconds = moment.count_seconds() - utc_offsets[message] if moment else None
        if parent:
            keys[message] = (min(keys[parent][0], seconds or keys[parent][0]), keys[parent][1] - 1)
        else:
            keys[message] = (seconds or previous_seconds, 0)
        previous_seconds = max(previous_seconds, keys[message][0]) if not moment or parent else keys[message][0]
    return keys
