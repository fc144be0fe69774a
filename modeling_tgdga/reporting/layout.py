"""The structure of a result as a document, which every output format other than JSON renders."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from ..schema.results import ActionItemResult, Citation, SectionResult, SentenceResult, SummaryResult

BlockType = Literal["summary", "answer", "sources", "section", "decision", "action_item"]

ACTION_ITEM_COLUMNS = ("Owner", "Task", "Due")


class Line(NamedTuple):
    """A sentence, a decision, a quoted turn or a task. Only a task has an `owner` and a `due` date."""

    text: str
    sources: Sequence[Citation] = ()
    unsupported: Sequence[str] = ()
    owner: str = ""
    due: str = ""
    support_score: float | None = None

    @property
    def cells(self) -> tuple[str, str, str]:
        """The values of `ACTION_ITEM_COLUMNS`."""
        return self.owner or "Unassigned", self.text, self.due


class Block(NamedTuple):
    """A part of a document.

    Args:
        type: what the lines are. Action items form a table, and decisions and sources a list.
        heading: the heading. The first block has none, since it follows the title.
        lines: the lines. A plain checkpoint's summary and a missing answer have none.
        paragraph: the lines as prose, or `None` for a list or a table.
        turn_range: the turn numbers of a section, such as `1-20`.
        time_range: the times of a section, such as `9:00 to 9:05`, if its turns have any.
    """

    type: BlockType
    heading: str
    lines: Sequence[Line]
    paragraph: str | None = None
    turn_range: str = ""
    time_range: str = ""

    @property
    def location(self) -> str:
        """The turns and times of a section, or an empty string for another block."""
        time_suffix = f" ({self.time_range})" if self.time_range else ""
        return f"Turns {self.turn_range}{time_suffix}" if self.turn_range else ""


class Layout(NamedTuple):
    """A document. Its first block is the summary or the answer."""

    type: Literal["summary", "minutes", "answer"]
    title: str
    blocks: Sequence[Block]

    def remove_sections(self) -> "Layout":
        """Return a copy without the section blocks."""
        return self._replace(blocks=[block for block in self.blocks if block.type != "section"])

    def list_unsupported_terms(self) -> list[str]:
        """Return the distinct names and numbers of all lines that the input does not contain."""
        return list(dict.fromkeys(term for block in self.blocks for line in block.lines for term in line.unsupported))


def build_layout(result: SummaryResult, query: str = "") -> Layout:
    """Arrange the result of any model as a document.

    Args:
        result: a result with its text keys.
        query: the input's query, which is the title of an answer.

    Returns:
        The document. An empty list of decisions, action items or sources has no block.
    """
    sentences = _convert_sentences(result.get("sentences", ()))
    if "answered" in result:
        answer = Block("answer", "", sentences, result["summary_text"])
        quotations = _quote_turns(sentences)
        return Layout("answer", query, [answer, Block("sources", "Sources", quotations)] if quotations else [answer])

    sections = list(map(_convert_section, result.get("sections", ())))
    blocks = [Block("summary", "", sentences, result["summary_text"]), *sections]
    if "decisions" not in result:
        return Layout("summary", "Overview" if sections else "Summary", blocks)
    outcome_blocks = [
        Block("decision", "Decisions", _convert_sentences(result["decisions"])),
        Block("action_item", "Action items", list(map(_convert_action_item, result["action_items"]))),
    ]
    blocks += [block for block in outcome_blocks if block.lines]
    return Layout("minutes", result["topic"] or "Minutes", blocks)


def _convert_sentences(sentences: Sequence[SentenceResult]) -> list[Line]:
    return [_convert_line(sentence["text"], sentence) for sentence in sentences]


def _convert_action_item(item: ActionItemResult) -> Line:
    return _convert_line(item["task"], item)._replace(owner=item["owner"] or "", due=item["due"] or "")


def _convert_line(text: str, fields: Mapping[str, Any]) -> Line:
    return Line(text, fields["sources"], fields["unsupported"], support_score=fields.get("support_score"))


def _convert_section(section: SectionResult) -> Block:
    return Block(
        "section",
        section.get("topic") or ", ".join(section["topic_words"]),
        _convert_sentences(section["sentences"]),
        section["summary_text"],
        f"{section['first_turn']}-{section['last_turn']}",
        f"{section['start']} to {section['end']}" if section["start"] else "",
    )


def _quote_turns(lines: Sequence[Line]) -> list[Line]:
    """Return one line for each distinct passage that `lines` cite, in the order of the conversation."""
    citations = [citation for line in lines for citation in line.sources if "turn" in citation]
    quotations = []
    for citation in sorted(citations, key=lambda citation: citation["turn"]):
        label = ", ".join(filter(None, (f"Turn {citation['turn']}", citation["time"], citation["speaker"])))
        quotations.append(Line(f"{label}: {citation['text']}"))
    return list(dict.fromkeys(quotations))
