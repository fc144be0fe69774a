"""A self-contained HTML page with a summary, its sources, and a diagram of the model's view of the input."""

import base64
import hashlib
import itertools
from collections import Counter
from collections.abc import Container, Sequence
from importlib import resources
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup
from torch import Tensor

from ..errors import InputError
from ..nlp.topic_model import TOPIC_WORD_PATTERN
from ..schema.cluster import Cluster
from ..schema.conversation import Conversation, get_speakers
from ..schema.results import Citation, SectionResult, SummaryResult
from ..summarization.inputs import PipelineInput
from ..summarization.pipeline import SummarizationPipeline
from ..summarization.runner import StrategyOutput
from .layout import ACTION_ITEM_COLUMNS, build_layout

_MIN_UNFLAGGED_SUPPORT_SCORE = 0.6
# The limits of a diagram.
_MAX_SPEAKER_COUNT = 8
_MAX_TOPIC_WORD_COUNT = 12
_MAX_DOCUMENT_COUNT = 30


class _Node(NamedTuple):
    """A speaker or a topic word, and the indices of the columns that it is linked to."""

    label: str
    column_indices: list[int]


class _TopicGraph(NamedTuple):
    """Each column is a range of turn numbers: one turn, or one section of a long conversation."""

    columns: list[range]
    speakers: list[_Node]
    words: list[_Node]


class _DocumentAttention(NamedTuple):
    """The sentences of a document, each with an intensity from 0 to 1 per hop."""

    document_number: int
    sentences: list[tuple[str, list[float]]]


def summarize_with_report(
    summarizer: SummarizationPipeline, value: PipelineInput, **options: Any
) -> tuple[SummaryResult, str]:
    """Summarize one input, and render the report from the same parsed input and the same generation.

    Args:
        summarizer: A pipeline with a TGDGA, MemSum or pointer-generator model.
        value: A conversation or a cluster.
        **options: Options of the pipeline call, such as `max_words`.

    Returns:
        The first result, and the HTML page.

    Raises:
        InputError: If `value` is invalid, or the model is a plain checkpoint, which cites no sources.
    """
    check_report_support(summarizer)
    parameters = summarizer.resolve_parameters(**options)
    strategy = summarizer.preprocess(value, **parameters.preprocess)
    output = summarizer.forward(strategy, **parameters.forward)
    result = summarizer.postprocess(output, **parameters.postprocess)[0]
    return result, render_report(summarizer, output, result)


def check_report_support(summarizer: SummarizationPipeline) -> None:
    """Raise `InputError` if the model of `summarizer` is a plain checkpoint, which cites no sources."""
    if not summarizer.input_types:
        raise InputError("A report needs cited sources, which a plain BART or T5 checkpoint does not give.", "model")


def render_report(summarizer: SummarizationPipeline, output: StrategyOutput, result: SummaryResult) -> str:
    """Render the HTML page of one input.

    Args:
        summarizer: A pipeline that `check_report_support` accepts.
        output: The output of its `forward` stage.
        result: The first result of its `postprocess` stage.

    Returns:
        The page.
    """
    source = output.strategy.source
    if isinstance(source, Cluster):
        generations = output.get_rounds()[0]
        hop_attentions = generations[0].hop_attentions if generations else None
        attention = [] if hop_attentions is None else _build_document_attention(source, hop_attentions)
        documents = _split_documents(source, result)
        return _render_page(result, source.query, cluster=source, documents=documents, attention=attention)
    assert isinstance(source, Conversation)  # only a plain checkpoint keeps its input as text
    if source.query:
        return _render_page(result, source.query, turns=source)
    # The pointer-generator's tokenizer has no topic table.
    topic_words = summarizer.tokenizer.topic_words(source) if hasattr(summarizer.tokenizer, "topic_words") else []
    graph = _build_topic_graph(source, set(topic_words), result.get("sections", []))
    return _render_page(result, source.query, turns=source, graph=graph)


def read_template(name: str, package: str = __package__) -> str:
    """Return the text of the file `name` in the `templates` directory of `package`."""
    return (resources.files(package) / "templates" / name).read_text(encoding="utf-8")


def format_script_source(script: str) -> str:
    """Return the source expression with which a content security policy permits the inline `script`."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def _render_page(result: SummaryResult, query: str, **variables: object) -> str:
    script = read_template("page.js")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(read_template("page.html"), {"get_citation_key": _get_citation_key})
    return template.render(
        result=result,
        layout=build_layout(result, query),
        min_support_score=_MIN_UNFLAGGED_SUPPORT_SCORE,
        action_item_columns=ACTION_ITEM_COLUMNS,
        style=Markup(read_template("theme.css") + read_template("page.css")),
        script=Markup(script),
        script_source=Markup(format_script_source(script)),
        **variables,
    )


def _get_citation_key(citation: Citation) -> str:
    """Return the identifier that links a sentence's element to the element of the cited passage."""
    if "turn" in citation:
        return f"t{citation['turn']}"
    if "triple" in citation:
        return "k" + hashlib.sha256(citation["triple"].encode()).hexdigest()[:12]
    return f"d{citation['document']}-{citation['start']}"


def _build_topic_graph(
    conversation: Conversation, topic_words: Container[str], sections: Sequence[SectionResult]
) -> _TopicGraph:
    if sections:
        columns = [range(section["first_turn"], section["last_turn"] + 1) for section in sections]
        words = [[word.lower() for word in section["topic_words"]] for section in sections]
    else:
        columns = [range(number, number + 1) for number in range(1, len(conversation) + 1)]
        turn_words = (TOPIC_WORD_PATTERN.findall(turn.text.lower()) for turn in conversation)
        words = [[word for word in candidates if word in topic_words] for candidates in turn_words]
    speakers = [get_speakers([conversation[number - 1] for number in column]) for column in columns]
    return _TopicGraph(columns, _build_nodes(speakers, _MAX_SPEAKER_COUNT), _build_nodes(words, _MAX_TOPIC_WORD_COUNT))


def _build_nodes(labels_by_column: Sequence[Sequence[str]], max_count: int) -> list[_Node]:
    """Return the `max_count` labels that occur in the most columns, ordered by their mean column index."""
    counts = Counter(label for labels in labels_by_column for label in dict.fromkeys(labels))
    nodes = [
        _Node(label, [index for index, labels in enumerate(labels_by_column) if label in labels])
        for label, _ in counts.most_common(max_count)
    ]
    return sorted(nodes, key=lambda node: sum(node.column_indices) / len(node.column_indices))


def _split_documents(cluster: Cluster, result: SummaryResult) -> dict[int, list[tuple[str, str]]]:
    """Split each document's raw text at the citation offsets. Each span has the keys of the citations that cover it."""
    citations = [
        citation for sentence in result["sentences"] for citation in sentence["sources"] if "document" in citation
    ]
    documents = {}
    for number in sorted(cluster.document_numbers):
        text = cluster.texts[number - 1]
        keys_by_span = {
            (citation["start"], citation["end"]): _get_citation_key(citation)
            for citation in citations
            if citation["document"] == number
        }
        offsets = sorted({0, len(text), *itertools.chain.from_iterable(keys_by_span)})
        documents[number] = [
            (text[start:end], " ".join(key for span, key in keys_by_span.items() if span[0] <= start < span[1]))
            for start, end in itertools.pairwise(offsets)
        ]
    return documents


def _build_document_attention(cluster: Cluster, hop_attentions: Tensor) -> list[_DocumentAttention]:
    """Map `[slots, hops]` attention to the sentences of the documents with the highest peaks, in input order."""
    intensities = (hop_attentions / hop_attentions.amax(0)).sqrt().tolist()
    sentence_intensities = iter(intensities[1:] if cluster.query else intensities)  # the query is the first slot
    documents = [
        _DocumentAttention(number, [(sentence, next(sentence_intensities)) for sentence in document])
        for number, document in zip(cluster.document_numbers, cluster.documents, strict=True)
    ]
    documents.sort(key=lambda document: -max(max(row) for _, row in document.sentences))
    return sorted(documents[:_MAX_DOCUMENT_COUNT])
