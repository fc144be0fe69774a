"""Pipelines whose tiny model generates a prescribed text."""

from types import SimpleNamespace

import torch
from transformers import LogitsProcessor, pipeline

TOKEN_LOG_PROBABILITY = -0.01


def build_scripted_pipeline(model_directory, generate_text, **options):
    """Return a pipeline whose engine maps each decoded source to `generate_text(source)` without running the model.

    The pipeline's `calls` attribute records the `source` and the `length_budget` of every request.
    """
    summarizer = pipeline("summarization", model=model_directory, max_length=10_000, **options)
    tokenizer = summarizer.tokenizer
    start_token_id = summarizer.model.generation_config.decoder_start_token_id
    summarizer.calls = []

    def generate_beams(input_ids, length_budget=None, num_return_sequences=1, **_):
        beam_lists = []
        for row, source in enumerate(tokenizer.batch_decode(input_ids, skip_special_tokens=True)):
            budget = 0 if length_budget is None else int(length_budget[row])
            summarizer.calls.append(SimpleNamespace(source=source, length_budget=budget))
            token_ids = summarizer._text_tokenizer(text_target=generate_text(source), split_special_tokens=True)
            beam = SimpleNamespace(
                token_ids=torch.tensor([start_token_id, *token_ids["input_ids"]]),
                log_probabilities=torch.full([len(token_ids["input_ids"])], TOKEN_LOG_PROBABILITY),
                source=None,
            )
            beam_lists.append([beam] * num_return_sequences)
        return beam_lists

    summarizer.engine.generate_beams = generate_beams
    return summarizer


def build_sequence_pipeline(model_directory, *texts):
    """Return a scripted pipeline that generates `texts` in order, and then repeats the last one."""
    remaining_texts = iter(texts)
    return build_scripted_pipeline(model_directory, lambda _: next(remaining_texts, texts[-1]))


class ForcedText(LogitsProcessor):
    """Makes a real search generate `text`, unless a length limit or a stopping criterion intervenes."""

    def __init__(self, tokenizer, text):
        self.token_ids = tokenizer(text_target=text)["input_ids"]

    def __call__(self, input_ids, scores):
        is_forced = torch.zeros_like(scores, dtype=torch.bool)
        is_forced[:, self.token_ids[min(input_ids.shape[1], len(self.token_ids)) - 1]] = True
        return torch.where(is_forced | scores.isneginf(), scores, scores - 1e4)
