"""Cluster baselines. Each takes rows and a word count per row, and returns at least that many words if possible."""

import itertools
import re
from types import SimpleNamespace

import torch
from tqdm import tqdm
from transformers import AutoTokenizer

from modeling_tgdga import MemSumTokenizer, TGDGAForConditionalGeneration, generate
from modeling_tgdga.models.memsum.lexicon import Lexicon
from modeling_tgdga.models.memsum.selection import compute_frequency_values, select_covering_slots
from modeling_tgdga.models.memsum.slots import Slots
from modeling_tgdga.readers.cluster import parse_cluster
from modeling_tgdga.utils.batching import create_sorted_batches
from modeling_tgdga.utils.devices import select_device

BART_ID = "facebook/bart-large-cnn"
TOKENS_PER_WORD = 1.35


def get_ordered_documents(row):
    """Return the sentences of each document in input order, which MemSum ignores but a baseline may benefit from."""
    cluster = parse_cluster(row)
    return [document for _, document in sorted(zip(cluster.document_numbers, cluster.documents, strict=True))]


def summarize_with_lead(rows, word_counts):
    """Take the first sentence of each document, then the second of each, and so on."""
    interleavings = (itertools.zip_longest(*get_ordered_documents(row), fillvalue="") for row in rows)
    return [" ".join(itertools.chain(*interleaving)) for interleaving in interleavings]


def summarize_with_lexrank(rows, word_counts):
    """Order all sentences by LexRank. It needs the `baselines` extra."""
    from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
    from sumy.nlp.stemmers import Stemmer
    from sumy.summarizers.lex_rank import LexRankSummarizer
    from sumy.utils import get_stop_words

    summarizer = LexRankSummarizer(Stemmer("english"))
    summarizer.stop_words = get_stop_words("english")
    tokenizer = SimpleNamespace(to_words=re.compile(r"[^\W\d_]+").findall)
    summaries = []

    def store_ranking(ranking):  # sumy returns sentences in document order, but passes them to this filter by rank
        summaries.append(" ".join(str(entry.sentence) for entry in ranking))
        return []

    for row in tqdm(rows):
        documents = get_ordered_documents(row)
        paragraphs = [Paragraph([Sentence(text, tokenizer) for text in document]) for document in documents]
        summarizer(ObjectDocumentModel(paragraphs), store_ranking)
    return summaries


def summarize_with_coverage(rows, word_counts):
    """Greedily cover the n-grams with the highest document frequency. This is MemSum's selection without training."""
    tokenizer = MemSumTokenizer.from_backbone(BART_ID)
    lexicon = Lexicon(len(tokenizer))
    lexicon.fill_tables(tokenizer)
    summaries = []
    for row, word_count in zip(rows, word_counts, strict=True):
        slots = Slots(lexicon, **tokenizer(row, return_tensors="pt", return_attention_mask=False))
        values = compute_frequency_values(slots)
        for token_budget in range(word_count, 2 * word_count + 50, 10):
            (slot_indices,) = select_covering_slots(slots, values, torch.tensor([token_budget]), token_budget)
            summary = tokenizer.decode(torch.cat([slots.get_slot_tokens(index) for index in slot_indices]))
            if len(summary.split()) >= word_count:
                break
        summaries.append(summary)
    return summaries


def summarize_with_truncated_bart(rows, word_counts):
    """Run bart-large-cnn on the first 1,024 tokens, with its search settings but a forced length."""
    device = select_device()
    # Without its graph and pointer, a new TGDGA equals its backbone, and supports the faster search.
    model = TGDGAForConditionalGeneration.from_backbone(BART_ID, {"use_graph": False, "use_pointer": False}).to(device)
    tokenizer = AutoTokenizer.from_pretrained(BART_ID)
    summaries = {}
    for indices in tqdm(create_sorted_batches(word_counts, max_rows=16, max_tokens=10**6)):
        texts = [" ".join(map(" ".join, get_ordered_documents(rows[index]))) for index in indices]
        inputs = tokenizer(texts, padding=True, truncation=True, max_length=1024, return_tensors="pt").to(device)
        token_count = round(TOKENS_PER_WORD * word_counts[indices[0]]) + 3
        search_options = {"min_length": token_count, "max_length": token_count, "num_beams": 4}
        output_ids = generate(model, quantize=True, no_repeat_ngram_size=3, **inputs, **search_options)
        summaries.update(zip(indices, tokenizer.batch_decode(output_ids, skip_special_tokens=True), strict=True))
    return [summaries[index] for index in range(len(rows))]


BASELINES = {
    "lead": summarize_with_lead,
    "lexrank": summarize_with_lexrank,
    "coverage": summarize_with_coverage,
    "bart": summarize_with_truncated_bart,
}
