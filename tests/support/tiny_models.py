"""Tiny random backbones and models, and the text that their tokenizers are trained on. Nothing is downloaded."""

import json

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import (
    BartConfig,
    BartForConditionalGeneration,
    T5Config,
    T5ForConditionalGeneration,
    TokenizersBackend,
)

from modeling_tgdga import (
    MemSumForConditionalGeneration,
    MemSumTokenizer,
    PointerGeneratorForConditionalGeneration,
    PointerGeneratorTokenizer,
    TGDGAForConditionalGeneration,
    TGDGATokenizer,
)

ROWS = [
    (
        "Ana: The train leaves at six.\nBen: Did you buy the tickets?\nAna: Yes, two train tickets.",
        "Ana bought two tickets for the train at six.",
    ),
    ("Cleo: Pizza tonight?\nDan: Yes, pizza with olives.", "Cleo and Dan will have pizza."),
    (
        "Eve: The printer is jammed again.\nFinn: I will call the repair shop.\nGus: Ask them about toner.\n"
        "Finn: Fine, repair first and toner second.\nEve: Thanks, the report needs that printer.",
        "Finn will call the repair shop about the printer and ask about toner.",
    ),
    ("Ben: Is the report ready?\nEve: The report will be ready by noon.", "Eve will finish the report."),
]
DIALOGUES, SUMMARIES = map(list, zip(*ROWS, strict=True))
CLUSTERS = [
    {"documents": ["The train leaves at six. Ana bought two tickets.", "Two train tickets were left. Ben is ready."]},
    {"documents": ["Cleo wants pizza. It is late.", "Dan will have pizza with olives.", "The pizza shop is open."]},
    {
        "documents": [
            "The printer is jammed again. Finn will call the repair shop. The report needs that printer.",
            "Gus will ask about toner. The repair shop has toner. The shop is open at noon. Eve will wait.",
            "Repair comes first. Toner comes second. The printer is ready by six.",
        ],
        "query": "Who will call?",
        "triples": [["Finn", "needs", "toner"]],
    },
    {"documents": ["Is the report ready? Eve will finish the report by noon."]},
]
WINDOW = 128


def save_bart(directory):
    """Save a BART with a byte-level BPE tokenizer."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    special_tokens = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    trainer = trainers.BpeTrainer(
        vocab_size=400,
        special_tokens=list(special_tokens.values()),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
    )
    tokenizer.train_from_iterator(DIALOGUES + SUMMARIES, trainer)
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    TokenizersBackend(tokenizer_object=tokenizer, **special_tokens).save_pretrained(directory)
    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 28}
    config = BartConfig(
        vocab_size=tokenizer.get_vocab_size(),
        d_model=20,
        max_position_embeddings=WINDOW,
        init_std=0.2,
        dropout=0.0,
        **{f"{stack}_{name}": size for stack in ("encoder", "decoder") for name, size in sizes.items()},
    )
    torch.manual_seed(0)
    BartForConditionalGeneration(config).save_pretrained(directory)


def save_t5(directory):
    """Save a T5. As in the real one, its unigram model also lists the special tokens, with the highest score."""
    special_tokens = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    text = " ".join(DIALOGUES + SUMMARIES)
    subwords = sorted({f"▁{word.strip('.,:?')}" for word in text.split()} | {*map(chr, range(33, 127)), "▁"})
    vocabulary = [(token, 0.0) for token in special_tokens.values()] + [(subword, -5.0) for subword in subwords]
    tokenizer = Tokenizer(models.Unigram(vocabulary, unk_id=2))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 1)])
    TokenizersBackend(tokenizer_object=tokenizer, **special_tokens).save_pretrained(directory)
    config = T5Config(
        vocab_size=len(vocabulary),
        d_model=20,
        d_kv=6,
        d_ff=28,
        num_heads=2,
        num_layers=3,
        num_decoder_layers=2,
        dropout_rate=0.0,
        decoder_start_token_id=0,
        task_specific_params={"summarization": {"prefix": "summarize: ", "max_length": 9}},
    )
    torch.manual_seed(0)
    T5ForConditionalGeneration(config).save_pretrained(directory)


TOPICS = [
    {"train": 0.1, "tickets": 0.1, "pizza": 0.1, "report": 0.1, "ready": 0.1, "yes": 0.1, "buy": 0.06, "leaves": 0.06},
    {"pizza": 0.05, "olives": 0.05, "tonight": 0.05, "noon": 0.05, "report": 0.05, "ready": 0.05, "train": 0.05},
    {"printer": 0.1, "repair": 0.1, "toner": 0.1, "jammed": 0.06, "needs": 0.06, "second": 0.06, "fine": 0.06},
]
SMALL_LAYERS = {"graph_size": 12, "graph_heads": 3, "pointer_size": 10}


def build_tgdga(backbone, **options):
    tokenizer = TGDGATokenizer.from_backbone(backbone, {"topics": TOPICS})
    torch.manual_seed(0)
    model = TGDGAForConditionalGeneration.from_backbone(backbone, {**SMALL_LAYERS, **options})
    model.generation_config.max_length = 14
    return model, tokenizer


def build_pointer_generator(backbone):
    torch.manual_seed(0)
    model = PointerGeneratorForConditionalGeneration.from_backbone(backbone, {"pointer_size": 10})
    model.generation_config.max_length = 14
    return model, PointerGeneratorTokenizer.from_backbone(backbone)


SMALL_MEMORY = {"term_size": 6, "memory_size": 14, "memory_hops": 2, "pointer_size": 10}


def build_memsum(backbone, **options):
    """Teacher forcing is disabled, like dropout, so that training and evaluation compute the same loss."""
    torch.manual_seed(0)
    model = MemSumForConditionalGeneration.from_backbone(backbone, {**SMALL_MEMORY, "teacher_forcing": 0, **options})
    model.generation_config.max_length = 14
    return model, MemSumTokenizer.from_backbone(backbone)


def get_added_parameters(model):
    return {name: weight for name, weight in model.named_parameters() if not name.startswith("backbone.")}


# These parameters are multiplied by `ZERO_INIT_GAIN`.
AMPLIFIED_NAMES = ("residual_gate", "length_embedding.weight", "hints.weight", "cue_weights", "sentinel_bias")


def randomize_added_layers(model):
    """Randomize the gates and the pointer. Their near-identity initialization would hide errors in those layers."""
    generator = torch.Generator().manual_seed(1)
    for name, weight in get_added_parameters(model).items():
        scale = 0.05 if name.endswith(AMPLIFIED_NAMES) else 0.5
        if not name.startswith("memory."):  # The memory is initialized randomly.
            weight.data = scale * torch.randn(weight.shape, generator=generator)
    return model


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


TRAINING_ROWS = {
    "tgdga": [{"dialogue": text, "summary": summary} for text, summary in ROWS],
    "memsum": [
        {
            "documents": cluster["documents"],
            "summary": " ".join(cluster["documents"][0].split(" ")[:5]).rstrip(".") + ".",
        }
        for cluster in CLUSTERS
    ],
}


def write_recipe(directory, architecture, backbone, **sections):
    """Write a recipe (as JSON, which is valid YAML) and its data, and return the arguments of `tgdga train`."""
    directory.mkdir(exist_ok=True)
    write_rows(directory / "rows.jsonl", TRAINING_ROWS[architecture] * 4)
    sizes = {"tgdga": SMALL_LAYERS, "memsum": SMALL_MEMORY}[architecture]
    recipe = {
        "architecture": architecture,
        "backbone": backbone,
        "model": sizes,
        "data": {"train": "rows.jsonl"},
        **sections,
    }
    (directory / "recipe.yaml").write_text(json.dumps(recipe))
    return "train", directory / "recipe.yaml", "--data-dir", directory, "--output-dir", directory / "run"
