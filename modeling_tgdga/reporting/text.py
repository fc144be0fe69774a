"""Format results and parsed inputs as plain text."""

from collections.abc import Sequence

from ..schema.cluster import Cluster, Document
from ..schema.conversation import Conversation
from ..utils.escaping import replace_control_characters
from .layout import Block, Layout


def render_text(layout: Layout) -> str:
    """Return the blocks of `layout`, separated by blank lines. Minutes and answers start with their title."""
    if layout.type == "summary":
        summary, *sections = layout.blocks
        section_texts = [f"{section.location}: {section.heading}\n{section.paragraph}" for section in sections]
        return "\n\n".join([summary.paragraph or "", *section_texts]) + "\n"
    blocks = [[layout.title], *map(_list_block_lines, layout.blocks)]
    return "\n\n".join("\n".join(map(replace_control_characters, filter(None, lines))) for lines in blocks) + "\n"


def format_conversation(conversation: Conversation, topic_words: Sequence[str]) -> str:
    """Return the numbered turns of `conversation`, followed by `topic_words`."""
    lines = []
    for turn_number, turn in enumerate(conversation, start=1):
        timestamp = f"[{turn.time}] " if turn.time else ""
        lines.append(f"{turn_number:>4}  {timestamp}{turn}")
    return "\n".join([*lines, "", f"Topic words: {', '.join(topic_words) or 'none'}"])


def format_cluster(cluster: Cluster) -> str:
    """Return each document of `cluster` under its number, with one sentence per line."""
    lines = []
    for document_number, document in list_numbered_documents(cluster):
        lines.append(f"Document {document_number}")
        lines.extend(f"  {sentence}" for sentence in document)
    return "\n".join(lines)


def list_numbered_documents(cluster: Cluster) -> list[tuple[int, Document]]:
    """Return the number and the sentences of each document of `cluster`, in input order."""
    return sorted(zip(cluster.document_numbers, cluster.documents, strict=True))


def _list_block_lines(block: Block) -> list[str]:
    if block.paragraph is not None:
        return [block.heading, block.location, block.paragraph]
    if block.type == "action_item":
        rows = (line.cells for line in block.lines)
        return [block.heading, *(f"- {owner}: {task}{due and f' (due: {due})'}" for owner, task, due in rows)]
    return [block.heading, *(f"- {line.text}" for line in block.lines)]
