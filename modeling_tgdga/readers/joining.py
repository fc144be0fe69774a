"""Join the transcripts of several files into one."""

from collections import Counter
from collections.abc import Sequence

from ..errors import InputError
from ..schema.conversation import Turn
from .dates import Moment, list_date_orders, parse_moment
from .formats.transcript import AmbiguousInputError, Omission, OmissionReason, Transcript


def join_transcripts(transcripts: Sequence[Transcript], date_order: str | None = None) -> Transcript:
    """Concatenate transcripts: by their first dates if each has one, and otherwise in the given order.

    Args:
        transcripts: One transcript for each file.
        date_order: The order of numeric dates such as `3/4/25`. By default it is inferred from all turns.

    Returns:
        The joined transcript. A dated turn that an earlier file also has, as in overlapping exports, is an omission.

    Raises:
        AmbiguousInputError: If the order of the files depends on that of day and month, and neither is the given one.
    """
    if len(transcripts) == 1:
        return transcripts[0]
    turns: list[Turn] = []
    private_indices = set()
    omissions = [omission for transcript in transcripts for omission in transcript.omissions]
    previous_counts: Counter[Turn] = Counter()
    for transcript_index in _sort_by_start(transcripts, date_order):
        transcript = transcripts[transcript_index]
        counts: Counter[Turn] = Counter()
        for index, turn in enumerate(transcript.turns):
            counts[turn] += 1
            if counts[turn] <= previous_counts[turn] and _has_date(turn.time):
                omissions.append(Omission(OmissionReason.REPETITION, turn.text))
                continue
            if index in transcript.private_indices:
                private_indices.add(len(turns))
            turns.append(turn)
        for turn, count in counts.items():
            previous_counts[turn] = max(count, previous_counts[turn])
    format_name = ", ".join(dict.fromkeys(transcript.format_name for transcript in transcripts))
    return Transcript(turns, frozenset(private_indices), format_name, omissions)


def _has_date(time: str) -> bool:
    return any((moment := parse_moment(time, order)) and moment.has_full_date() for order in ("dmy", "mdy"))


def _sort_by_start(transcripts: Sequence[Transcript], date_order: str | None) -> Sequence[int]:
    time_sequences = [[turn.time for turn in transcript.turns if turn.time] for transcript in transcripts]
    input_indices = tuple(range(len(transcripts)))
    if not all(times and _has_date(times[0]) for times in time_sequences):
        return input_indices
    try:
        orders = list_date_orders(time_sequences, date_order)
    except InputError:
        if date_order:
            raise
        return input_indices  # the files use different orders
    indices_by_order = {}
    for order in orders:
        starts = [(parse_moment(times[0], order) or Moment()).count_seconds() for times in time_sequences]
        indices_by_order[order] = tuple(sorted(input_indices, key=starts.__getitem__))
    candidates = set(indices_by_order.values())
    if input_indices in candidates:
        return input_indices
    if len(candidates) > 1:
        cause = (
            f"The order of the files depends on whether the day or the month is first in {time_sequences[0][0]!r:.60}"
        )
        raise AmbiguousInputError(cause, orders, "date_order")
    return candidates.pop()
