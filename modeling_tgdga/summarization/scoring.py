"""Score a model on a data set, for its model card."""

from tqdm import tqdm
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from ..data.columns import Row
from ..data.examples import read_examples
from ..data.loading import DataSet
from ..evaluation.rouge import score_rows
from ..publishing.model_card import CARD_METRICS, Score
from ..schema.cluster import Cluster
from ..schema.conversation import Conversation
from .pipeline import SummarizationPipeline


def score_model(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, dataset: DataSet) -> Score:
    """Summarize each row with the command's default settings, and compute ROUGE against its summaries.

    Args:
        model: the model, on the device to use.
        tokenizer: its tokenizer.
        dataset: rows with an input and at least one summary. Invalid rows are logged and skipped.

    Returns:
        The mean scores. A local data set is identified by its file name, without the directory.

    Raises:
        InputError: if no row is valid, or the model rejects an input.
    """
    summarizer = SummarizationPipeline(model, tokenizer, task="summarization", device=model.device, quantize=True)

    def parse_example(row: Row) -> list[tuple[Conversation | Cluster, list[str]]]:
        source = row.parse_input()
        return [(row.attach_query(source) if summarizer.answers_queries else source, row.get_summaries())]

    examples = read_examples(dataset, parse_example)
    results = tqdm(summarizer(source for source, _ in examples), total=len(examples))
    predictions = [result["summary_text"] for (result,) in results]
    row_scores = score_rows(predictions, [references for _, references in examples], CARD_METRICS)
    rouge1, rouge2, rouge_l = row_scores.mean(0).round(2).tolist()
    return Score(
        data=dataset.hub_id or dataset.path.resolve().name,
        split=dataset.split if dataset.hub_id else None,
        rows=len(examples),
        rouge1=rouge1,
        rouge2=rouge2,
        rougeL=rouge_l,
    )
