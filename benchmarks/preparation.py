"""Convert the bundled checkpoints and their inputs for the compared systems."""

from pathlib import Path

from systems import ModelPaths, Selection
from transformers import AutoModel, AutoTokenizer, pipeline

import modeling_tgdga
from modeling_tgdga.hub.bundled import resolve_model_directory


def prepare_model_paths(checkpoint_name, work_directory):
    """Save a checkpoint's merged backbone in `work_directory`, as a plain checkpoint and for CTranslate2."""
    from ctranslate2.converters import TransformersConverter

    checkpoint_directory = resolve_model_directory(checkpoint_name)
    backbone_directory = work_directory / Path(checkpoint_directory).name
    ctranslate2_directory = backbone_directory.with_suffix(".ct2")
    if not ctranslate2_directory.is_dir():
        model = AutoModel.from_pretrained(checkpoint_directory)
        model.backbone.generation_config = model.generation_config
        model.backbone.save_pretrained(backbone_directory)
        AutoTokenizer.from_pretrained(model.config.card["base_model"]).save_pretrained(backbone_directory)
        TransformersConverter(str(backbone_directory)).convert(str(ctranslate2_directory), quantization="int8")
    return ModelPaths(checkpoint_directory, str(backbone_directory), str(ctranslate2_directory))


def compute_minutes_selections(paths, dialogues, texts):
    """Return the tokens of each conversation's first section, with the length of its tagged minutes."""
    summarizer = pipeline("summarization", model=paths.checkpoint_directory, device="cpu")
    return [
        Selection(summarizer.preprocess(dialogue).requests[0].encoding["input_ids"], len(token_ids) - 1)
        for dialogue, token_ids in zip(dialogues, summarizer.tokenizer(text_target=texts)["input_ids"], strict=True)
    ]


def compute_selections(paths, clusters, summaries):
    """Return MemSum's selection from each cluster, with the length of its summary."""
    tokenizer = AutoTokenizer.from_pretrained(paths.checkpoint_directory)
    model = AutoModel.from_pretrained(paths.checkpoint_directory)
    selections = []
    for cluster, summary in zip(clusters, summaries, strict=True):
        inputs = tokenizer(cluster, return_tensors="pt")
        details = modeling_tgdga.generate(model, quantize=True, details=True, max_new_tokens=3, **inputs)
        target_length = len(tokenizer(text_target=summary)["input_ids"]) - 1
        selections.append(Selection(details.source_ids[0].tolist(), target_length))
    return selections
