"""Produce the outputs of the fast path with `model.generate`, for the models and options that it does not support."""

import torch
from torch import Tensor
from transformers import PreTrainedModel

from ..models.modeling_utils import SourceOutput, SummarizerModel
from .eligibility import supports_direct_calls, unwrap_model
from .encoding import split_encoder_output
from .options import Options, get_encoder_inputs, merge_options, override_options
from .outputs import Beam, GenerationDetails, create_beam


@torch.no_grad()
def generate_beams_with_hf(
    model: PreTrainedModel, options: Options, with_scores: bool, score_tokens: bool
) -> list[list[Beam]]:
    """Return the sequences of each input.

    Args:
        model: any encoder-decoder model.
        options: the input tensors and the generation options.
        with_scores: fill the scores, for which Transformers keeps the vocabulary scores of every step in memory.
        score_tokens: fill `Beam.log_probabilities`, which takes a forward pass for each sequence.

    Returns:
        `num_return_sequences` beams for each input, in the order of the search.
    """
    base_model = unwrap_model(model)
    sources: list[SourceOutput | None] = [None] * len(options["input_ids"])
    if supports_direct_calls(model, options):
        encoder_outputs = base_model.get_encoder()(**get_encoder_inputs(base_model, options))
        sources = list(split_encoder_output(encoder_outputs))
        options = {"encoder_outputs": encoder_outputs, **options}
    output = model.generate(**override_options(options, return_dict_in_generate=True, output_scores=with_scores))

    merged_options = merge_options(base_model, options)
    scores = output.sequences_scores.tolist() if "sequences_scores" in output else [None] * len(output.sequences)
    is_generated = _create_target_mask(output.sequences, merged_options)
    sequences_per_input = len(output.sequences) // len(sources)
    length_penalty = merged_options.get("length_penalty", 1.0)
    prompt_length = _get_prompt_length(merged_options)
    beams: list[list[Beam]] = [[] for _ in sources]
    for row, target_length in enumerate(is_generated.sum(1).tolist()):
        index = row // sequences_per_input
        token_ids = output.sequences[row, : 1 + target_length]
        log_probabilities = compute_log_probabilities(model, options, index, token_ids) if score_tokens else None
        beams[index].append(
            create_beam(scores[row], token_ids, log_probabilities, None, length_penalty, sources[index], prompt_length)
        )
    return beams


@torch.no_grad()
def generate_details_with_hf(model: PreTrainedModel, options: Options) -> GenerationDetails:
    """Generate, then recompute the pointer outputs with a forward pass, since Transformers does not record them."""
    output = model.generate(**override_options(options, return_dict_in_generate=True, output_scores=True))
    sequences = output.sequences
    base_model = unwrap_model(model)
    sequences_per_input = len(sequences) // len(options["input_ids"])
    inputs = {
        name: tensor.to(sequences.device).repeat_interleave(sequences_per_input, 0)
        for name, tensor in get_encoder_inputs(base_model, options).items()
    }
    forward_output = model(**inputs, decoder_input_ids=sequences[:, :-1], use_cache=False)
    details = GenerationDetails(sequences, output.get("sequences_scores"), forward_output.source_ids)
    if forward_output.pointer_attentions is not None:
        is_generated = _create_target_mask(sequences, merge_options(base_model, options))
        details["pointer_attentions"] = forward_output.pointer_attentions * is_generated[..., None]
        details["copy_probabilities"] = forward_output.copy_probabilities * is_generated
    return details


@torch.no_grad()
def compute_log_probabilities(model: PreTrainedModel, options: Options, index: int, token_ids: Tensor) -> Tensor:
    """Return the log-probability of each of `token_ids[1:]` for the input `index`."""
    base_model = unwrap_model(model)
    is_summarizer = isinstance(base_model, SummarizerModel)
    names = base_model.encoder_class.input_names if is_summarizer else ("input_ids", "attention_mask")
    inputs = {name: options[name][index, None].to(token_ids.device) for name in names if options.get(name) is not None}
    logits = model(**inputs, decoder_input_ids=token_ids[None, :-1], use_cache=False).logits[0, 1 - len(token_ids) :]
    return logits.log_softmax(-1, dtype=torch.float32).gather(1, token_ids[1:, None])[:, 0]


def _create_target_mask(sequences: Tensor, merged_options: Options) -> Tensor:
    """Return which of `sequences[:, 1:]` are not padding, which follows the end token or another stopping rule."""
    target_ids = sequences[:, 1:]
    is_end = torch.isin(target_ids, target_ids.new_tensor(merged_options.get("eos_token_id", [])))
    is_end[:, : _get_prompt_length(merged_options) - 1] = False
    is_after_end = is_end.cumsum(1) > is_end.long()
    is_content = is_end | (target_ids != merged_options.get("pad_token_id", -1))
    return (is_content & ~is_after_end).flip(1).cumsum(1).flip(1) > 0  # up to the last token that is content


def _get_prompt_length(merged_options: Options) -> int:
    return merged_options["decoder_input_ids"].shape[1] if "decoder_input_ids" in merged_options else 1
