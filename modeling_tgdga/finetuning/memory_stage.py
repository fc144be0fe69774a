"""MemSum's first training stage, which trains the memory without the backbone at milliseconds per example."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import TrainingArguments

from ..models.memsum.memory import compute_salience_loss, count_reference_ngrams
from ..models.memsum.modeling_memsum import build_text_mask
from ..models.memsum.slots import Slots
from ..models.modeling_utils import SummarizerModel
from ..utils.files import write_atomically
from .preprocessing.base import PreprocessingContext
from .preprocessing.cluster import Features, collate_cluster_features, encode_cluster_examples, read_cluster_sources
from .recipe import MemoryStage
from .trainer import ResumableTrainer, build_training_arguments


def run_memory_stage(stage: MemoryStage, context: PreprocessingContext, stage_directory: Path) -> None:
    """Train the model's memory, or load the result of a finished stage, and freeze it.

    Args:
        stage: the recipe's `memory` section.
        context: the model, the tokenizer and the data directory.
        stage_directory: the directory of the stage's checkpoints and of `memory.safetensors`.

    Raises:
        InputError: if the section is invalid or a source has no valid row.
    """
    model = context.model
    weights_path = stage_directory / "memory.safetensors"
    if weights_path.exists():
        model.memory.load_state_dict(load_file(weights_path))
    else:
        examples = read_cluster_sources(stage.data, context.data_directory, stage.training.get("seed", 0))
        features = list(encode_cluster_examples(examples, context.tokenizer))
        if train_memory(model, features, stage.training, stage_directory).should_save:
            with write_atomically(weights_path) as temporary_path:
                save_file(model.memory.state_dict(), temporary_path)
    model.memory.requires_grad_(False)


def train_memory(
    model: SummarizerModel, features: Sequence[Features], options: dict[str, Any], stage_directory: Path
) -> TrainingArguments:
    """Train a MemSum model's memory on its salience loss, in fp32 by default, and return it to the model's device.

    Args:
        model: the model.
        features: results of `encode_cluster_examples`.
        options: Trainer arguments.
        stage_directory: the directory of the checkpoints. Training resumes from the last one.

    Returns:
        The arguments that were used.

    Raises:
        InputError: if `options` are invalid.
    """
    arguments = build_training_arguments(options, stage_directory, "memory.training", bf16=False)
    device = model.device
    objective = _SalienceObjective(model)
    ResumableTrainer(objective, arguments, collate_cluster_features, train_dataset=features).train_or_resume()
    objective.to(device)
    return arguments


class _SalienceObjective(nn.Module):
    """A model's lexicon and memory as a module that returns the salience loss, which is what the Trainer requires."""

    def __init__(self, model: SummarizerModel) -> None:
        super().__init__()
        self.lexicon = model.lexicon
        self.memory = model.memory
        self.model_config = model.config

    def forward(
        self,
        input_ids: Tensor,
        document_ids: Tensor,
        sentence_ids: Tensor,
        slot_type_ids: Tensor,
        length_budget: Tensor,
        labels: Tensor,
    ) -> dict[str, Tensor]:
        slots = Slots(self.lexicon, input_ids, document_ids, sentence_ids, slot_type_ids)
        reference = count_reference_ngrams(slots, labels, build_text_mask(self.model_config, labels))
        return {"loss": compute_salience_loss(slots, self.memory(slots), reference, length_budget).mean()}
