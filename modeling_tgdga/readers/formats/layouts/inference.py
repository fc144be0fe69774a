"""Select the layout that explains all lines of a text best.

A layout places a label before or above the text, and a timestamp before or after the label. Its score is the sum of the
evidence of its headers, which is highest for a recurring name with a timestamp.
"""

from collections.abc import Sequence

from ..front_matter import is_title
from ..lines import Line
from ..zoom import is_public_recipient
from .addressed import find_addressed_layout
from .base import LABEL_BEFORE, SPEAKER_LINES, UNLABELLED, Layout
from .name_first import find_name_first_layout
from .time_first import find_time_first_layouts
from .untimed import find_label_layout, find_name_line_layout

_ENCLOSING_CHAT_FACTOR = 10
_PRECEDING_CHAT_FACTOR = 3
_PASTED_LABEL_FACTOR = 0.2
_MAX_PENALIZED_LINE_COUNT = 20


def infer_layout(lines: Sequence[Line], layout_name: str | None = None) -> Layout | None:
    """Score the layouts and select one.

    Args:
        lines: All lines of the text.
        layout_name: If set, only layouts of this name are considered.

    Returns:
        The layout, which has no headers for plain text, or `None` if no layout named `layout_name` has a header.
    """
    label_layout = find_label_layout(lines, only_colon=layout_name == SPEAKER_LINES)
    # An addressed chat does not compete by score: another layout would expose its direct messages.
    if addressed_layout := find_addressed_layout(lines, label_layout):
        has_public_and_private = len({is_public_recipient(header.recipient) for header in addressed_layout.headers}) > 1
        if layout_name not in (SPEAKER_LINES, UNLABELLED) or has_public_and_private:
            return addressed_layout
    if layout_name == SPEAKER_LINES:
        return label_layout._replace(name=SPEAKER_LINES)
    candidates = [
        *find_time_first_layouts(lines),
        find_name_first_layout(lines),
        find_name_line_layout(lines, is_forced=layout_name is not None),
    ]
    candidates = [layout for layout in candidates if layout.headers and layout_name in (None, layout.name)]
    if layout_name == UNLABELLED:
        return max(candidates, key=lambda layout: layout.score, default=Layout(UNLABELLED, [], is_timed=False))
    accepts_labels = layout_name is None or (layout_name == LABEL_BEFORE and bool(label_layout.headers))
    margins = [_compute_margin(layout, label_layout, lines) for layout in candidates]
    if candidates and (max(margins) > 0 or not accepts_labels):
        return candidates[margins.index(max(margins))]
    return label_layout if accepts_labels else None


def _compute_margin(layout: Layout, label_layout: Layout, lines: Sequence[Line]) -> float:
    """Compare `layout` with the labels without timestamps. The layout that starts first can quote the other one."""
    start, end = layout.headers[0].start, layout.headers[-1].end
    speakers = {header.turn.speaker for header in layout.headers}
    other_headers = [header for header in label_layout.headers if header.turn.speaker not in speakers]
    previous_turn_count = sum(
        header.start < start and not is_title(lines[header.start].plain_text) for header in other_headers
    )
    has_previous_label = any(header.start < start for header in label_layout.headers)
    has_later_label = any(header.start >= end for header in other_headers)
    rival_score = label_layout.score
    if (previous_turn_count and has_later_label) or (previous_turn_count > 1 and not lines[start].starts_paragraph):
        rival_score *= _ENCLOSING_CHAT_FACTOR
    elif previous_turn_count or (has_previous_label and (has_later_label or layout.name == UNLABELLED)):
        rival_score *= _PRECEDING_CHAT_FACTOR
    elif layout.is_export:
        rival_score *= _PASTED_LABEL_FACTOR
    unexplained_line_count = sum(
        not is_title(line.plain_text) for line in lines[: min(start, _MAX_PENALIZED_LINE_COUNT)]
    )
    return layout.score - rival_score - unexplained_line_count
