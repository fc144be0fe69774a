"""The compared systems. Each builder takes `ModelPaths` and returns a function from inputs to summaries."""

import itertools
from typing import NamedTuple

import torch
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer, GenerationConfig, pipeline

import modeling_tgdga
from modeling_tgdga.summarization.generator import SummaryGenerator
from modeling_tgdga.utils.batching import create_sorted_batches

BART_ID = "facebook/bart-large-cnn"
UNLIMITED = 10**12


class ModelPaths(NamedTuple):
    checkpoint_directory: str
    backbone_directory: str  # the merged backbone alone, as a BART or T5 checkpoint
    ctranslate2_directory: str  # the same, converted to int8


class Selection(NamedTuple):
    """The tokens that the backbone encodes for an input, and the number of tokens that tgdga generates for it."""

    source_ids: list[int]
    target_length: int


def build_pipeline(paths):
    summarizer = pipeline("summarization", model=paths.checkpoint_directory, device="cpu")
    return lambda inputs: [result["summary_text"] for result in summarizer(inputs)]


def build_minutes_generator(paths):
    """Generate the tagged minutes of each conversation's first section, as the pipeline does, without later rounds."""
    summarizer = pipeline("summarization", model=paths.checkpoint_directory, device="cpu")
    generator = SummaryGenerator(
        summarizer.engine, summarizer.tokenizer, {}, summarizer.model.generation_config.to_diff_dict()
    )

    def generate_minutes(dialogues):
        batches = generator.iterate_batches([summarizer.preprocess(dialogue).requests[0] for dialogue in dialogues])
        texts = {index: generations[0].text for batch in batches for index, generations in batch.items()}
        return [texts[index] for index in range(len(dialogues))]

    return generate_minutes


def build_quantized_generate(paths):
    """Use `modeling_tgdga.generate`, which has no name guard."""
    return _build_generator(
        paths, lambda model, **inputs: modeling_tgdga.generate(model, quantize=True, **inputs), batch_size=UNLIMITED
    )


def build_transformers_generate(paths):
    """Use `model.generate` in fp32, which is slower with larger batches."""
    return _build_generator(paths, lambda model, **inputs: model.generate(**inputs), batch_size=4)


def build_truncated_bart(paths):
    """Use the unmodified bart-large-cnn on the first 1,024 tokens of a cluster."""
    tokenizer = AutoTokenizer.from_pretrained(BART_ID)
    model = AutoModelForSeq2SeqLM.from_pretrained(BART_ID)

    def summarize_cluster(cluster):
        inputs = tokenizer(" ".join(cluster["documents"]), truncation=True, max_length=1024, return_tensors="pt")
        return tokenizer.decode(model.generate(**inputs)[0], skip_special_tokens=True)

    return lambda clusters: list(map(summarize_cluster, clusters))


def build_ctranslate2(paths, worker_count, batch_size):
    """Use the merged backbone in int8 with the same tokens and search, but without the graph, memory or pointer."""
    from ctranslate2 import Translator

    thread_count = max(torch.get_num_threads() // worker_count, 1)
    translator = Translator(
        paths.ctranslate2_directory, compute_type="int8", inter_threads=worker_count, intra_threads=thread_count
    )
    tokenizer = AutoTokenizer.from_pretrained(paths.checkpoint_directory)
    config = GenerationConfig.from_pretrained(paths.checkpoint_directory)
    search_options = {
        "beam_size": config.num_beams,
        "length_penalty": config.length_penalty or 1.0,
        "no_repeat_ngram_size": config.no_repeat_ngram_size or 0,
        # Without the pointer, BART would repeat its start token.
        "suppress_sequences": [[tokenizer.bos_token] * 2] if tokenizer.bos_token else None,
        "asynchronous": True,
    }

    def summarize_inputs(inputs):
        is_selection = isinstance(inputs[0], Selection)
        source_ids = [selection.source_ids for selection in inputs] if is_selection else tokenizer(inputs)["input_ids"]
        batches = create_sorted_batches(list(map(len, source_ids)), batch_size, UNLIMITED)
        future_batches = []
        for indices in batches:
            lengths = {"min_decoding_length": config.min_length, "max_decoding_length": config.max_length}
            if is_selection:  # CTranslate2 takes one length per batch
                mean_length = round(sum(inputs[index].target_length for index in indices) / len(indices))
                lengths = dict.fromkeys(lengths, mean_length)
            tokens = [tokenizer.convert_ids_to_tokens(source_ids[index]) for index in indices]
            future_batches.append(translator.translate_batch(tokens, **lengths, **search_options))
        futures = _restore_order(batches, future_batches)
        output_ids = [tokenizer.convert_tokens_to_ids(future.result().hypotheses[0]) for future in futures]
        return [text.strip() for text in tokenizer.batch_decode(output_ids, skip_special_tokens=True)]

    return summarize_inputs


def _build_generator(paths, generate, batch_size):
    tokenizer = AutoTokenizer.from_pretrained(paths.checkpoint_directory)
    model = AutoModel.from_pretrained(paths.checkpoint_directory)

    def summarize_batch(inputs):
        output_ids = generate(model, **tokenizer(inputs, padding=True, return_tensors="pt"))
        return [text.strip() for text in tokenizer.batch_decode(output_ids, skip_special_tokens=True)]

    def summarize_inputs(inputs):
        batches = create_sorted_batches([len(str(source)) for source in inputs], batch_size, UNLIMITED)
        return _restore_order(batches, (summarize_batch([inputs[index] for index in indices]) for indices in batches))

    return summarize_inputs


def _restore_order(batches, result_batches):
    result_by_index = dict(zip(itertools.chain(*batches), itertools.chain(*result_batches), strict=True))
    return [result_by_index[index] for index in range(len(result_by_index))]
