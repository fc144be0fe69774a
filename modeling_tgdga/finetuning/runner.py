"""Run a recipe: check it, build its data sets, train, and save the model."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import torch
from huggingface_hub import get_token
from huggingface_hub.utils import validate_repo_id
from peft import PeftModel
from peft.helpers import disable_input_dtype_casting
from transformers import DataCollatorForSeq2Seq, GenerationConfig, Seq2SeqTrainingArguments, set_seed

from ..errors import InputError, OutputExistsError
from ..hub import constants
from ..hub.delta import merge_delta, rebase_delta, save_delta
from ..models.modeling_utils import SummarizerModel
from ..models.tokenization_utils import SummarizerTokenizer
from ..publishing.repository import upload_repository
from ..utils.directories import write_directory_atomically
from .checkpointing import RunDirectory, check_output_directory, find_last_checkpoint, open_run_directory
from .initialization import (
    check_model_options,
    create_recurrent_backbone,
    load_starting_model,
    resolve_backbone_directory,
)
from .lora import BASE_DIRECTORY_NAME, add_lora, extract_lora_updates, save_base_model
from .memory_stage import run_memory_stage
from .preprocessing.base import PreprocessingContext, TrainingData
from .preprocessing.cluster import build_cluster_data
from .preprocessing.dialogue import build_dialogue_data
from .preprocessing.minutes import build_minutes_data
from .quantization import quantize_frozen_layers
from .recipe import (
    RECURRENT_BACKBONE,
    ClusterRecipe,
    DialogueRecipe,
    LoraOptions,
    MinutesRecipe,
    Recipe,
    report_invalid_section,
)
from .trainer import SummarizerTrainer, build_training_arguments

logger = logging.getLogger(__name__)

_DELTA_DIRECTORY_NAME = "delta"


@contextmanager
def flush_denormals() -> Iterator[None]:
    """Treat denormal floats as zero in this thread, and restore the previous mode afterwards.

    Attention gradients underflow, and CPUs are slow on denormals. A thread inherits the mode when it starts, so enter
    the block before torch starts its worker threads.
    """
    was_enabled = sys.float_info.min / 2 == 0  # torch has no getter
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_enabled)


@flush_denormals()
def run_recipe(recipe: Recipe, data_directory: Path, output_directory: Path) -> Path | None:
    """Train a model, or resume the run in `output_directory` from its last complete checkpoint.

    Args:
        recipe: the recipe.
        data_directory: the directory that relative data paths are resolved against.
        output_directory: the run directory.

    Returns:
        The saved model's directory in the main process, and `None` in any other.

    Raises:
        InputError: if the recipe, its data or the output location is invalid. No step has been taken then.
        OutputExistsError: if `output_directory` holds other files, another run, or this run with nothing left to do.
        ModelNotFoundError: if the starting model is not available.
    """
    check_model_options(recipe)
    arguments = _build_arguments(recipe, output_directory)
    with arguments.main_process_first(local=False):
        check_output_directory(output_directory)
        run_directory = open_run_directory(output_directory, recipe, data_directory)
        backbone_directory = resolve_backbone_directory(recipe, output_directory)
        if arguments.should_save:
            run_directory.write_record(run_directory.record.is_finished)
            if recipe.backbone == RECURRENT_BACKBONE and not run_directory.is_resumed:
                create_recurrent_backbone(recipe, data_directory, backbone_directory, arguments.seed)

    context = load_starting_model(recipe, backbone_directory, data_directory, arguments.seed)
    data = _build_training_data(recipe, context, output_directory)
    _record_provenance(recipe, context, data)
    repo_id = _resolve_repo_id(arguments, context) if recipe.training.get("push_to_hub") else None
    arguments = _build_arguments(recipe, output_directory)  # resets Accelerate, which a memory stage leaves in fp32
    set_seed(arguments.seed)
    model = context.model if recipe.lora is None else _prepare_lora(context.model, recipe.lora, arguments)
    trainer = SummarizerTrainer(
        model,
        arguments,
        DataCollatorForSeq2Seq(context.tokenizer, model),
        train_dataset=data.train,
        eval_dataset=data.validation,
        processing_class=context.tokenizer,
    )
    if trainer.count_remaining_steps() == 0:
        _check_final_model_is_outdated(run_directory, context.model.generation_config)
    if arguments.should_save:
        run_directory.write_record(is_finished=False)
    quantization = quantize_frozen_layers(context.model) if recipe.lora and recipe.lora.quantize else nullcontext()
    # PEFT would cast each bf16 input to fp32, and autocast cast it back.
    with disable_input_dtype_casting(model), quantization:
        trainer.train_or_resume()
    context.model.config.use_cache = True  # the Trainer disabled it

    if recipe.lora is None:
        _save_full_model(trainer, run_directory.model_directory)
    elif arguments.should_save:
        _save_lora_model(model, context.tokenizer, recipe.backbone, backbone_directory, recipe.lora, run_directory)
    if not arguments.should_save:
        return None
    run_directory.write_record(is_finished=True)
    if repo_id is not None:
        upload_repository(
            run_directory.model_directory,
            repo_id,
            replace_tokenizer=True,
            private=arguments.hub_private_repo,
            token=arguments.hub_token,
            revision=arguments.hub_revision,
        )
    return run_directory.model_directory


def _build_training_data(recipe: Recipe, context: PreprocessingContext, output_directory: Path) -> TrainingData:
    """Select the data set builder of the recipe's task, and run it."""
    if isinstance(recipe, DialogueRecipe):
        return build_dialogue_data(recipe, context)
    if isinstance(recipe, MinutesRecipe):
        return build_minutes_data(recipe, context)

    def prepare_memory() -> None:
        if recipe.memory is not None:
            run_memory_stage(recipe.memory, context, output_directory / "memory")

    return build_cluster_data(recipe, context, prepare_memory)


def _build_arguments(recipe: Recipe, output_directory: Path) -> Seq2SeqTrainingArguments:
    return build_training_arguments(
        recipe.training,
        output_directory,
        "training",
        has_validation=recipe.data.validation is not None,
        train_sampling_strategy="group_by_length",
        remove_unused_columns=False,  # the sampler reads the `length` column
        **({"use_cpu": True, "bf16": False} if recipe.lora and recipe.lora.quantize else {}),
    )


def _record_provenance(recipe: Recipe, context: PreprocessingContext, data: TrainingData) -> None:
    """Store the data's languages, and the Hub ids of the starting model and the data sets, in the model's config."""
    model = context.model
    if data.languages and "languages" not in recipe.model:
        model.config.languages = data.languages
    sources = list(recipe.data.train)
    if isinstance(recipe, ClusterRecipe) and recipe.memory is not None:
        sources += recipe.memory.data
    dataset_ids = filter(None, (source.open_dataset(context.data_directory).hub_id for source in sources))
    refits_topics = isinstance(recipe, DialogueRecipe) and recipe.topics is not None
    model.set_card_metadata(model.get_card_metadata().prepare_for_training(recipe.backbone, dataset_ids, refits_topics))
    # PEFT would write this local path to every checkpoint.
    model.name_or_path = ""
    model.config.name_or_path = ""


def _resolve_repo_id(arguments: Seq2SeqTrainingArguments, context: PreprocessingContext) -> str:
    """Return the repository for `push_to_hub`, after checking that the final model can be uploaded."""
    repo_id = arguments.hub_model_id or Path(arguments.output_dir).absolute().name
    with report_invalid_section("training"):
        validate_repo_id(repo_id)
    if arguments.should_save and not (arguments.hub_token or get_token()):
        raise InputError("`training.push_to_hub` requires a Hugging Face token: run `hf auth login`, or set HF_TOKEN.")
    if context.tokenizer.init_options.get("topics") and context.model.get_card_metadata().has_unfiltered_topics:
        raise InputError(
            "`training.push_to_hub` would upload the starting model's topic table, which may contain words of a "
            "single training row. Add a `topics` section, or upload the trained model with `tgdga export`."
        )
    return repo_id


def _prepare_lora(model: SummarizerModel, options: LoraOptions, arguments: Seq2SeqTrainingArguments) -> PeftModel:
    """Save the base model that the checkpoints will refer to, and add the adapters."""
    output_directory = Path(arguments.output_dir)
    base_directory = output_directory / BASE_DIRECTORY_NAME
    if arguments.should_save:
        if base_directory.is_dir() and find_last_checkpoint(output_directory):
            model.generation_config.save_pretrained(base_directory)
        else:
            save_base_model(model, base_directory)
    if arguments.bf16:
        model.backbone.to(torch.bfloat16)  # frozen weights need no fp32 copy
    return add_lora(model, options.rank, options.alpha, options.frozen_encoder_layers)


def _check_final_model_is_outdated(run_directory: RunDirectory, generation_config: GenerationConfig) -> None:
    """Allow a run without remaining steps to continue only if its model is unsaved or has other generation options."""
    if run_directory.has_final_model and _has_generation_config(run_directory.model_directory, generation_config):
        raise OutputExistsError(
            f"No step remains: the run in {run_directory.path} is finished, and its model is "
            f"{run_directory.model_directory}. Increase `max_steps` or `num_train_epochs` in a recipe to train "
            "further, or choose another output directory.",
            "output_directory",
        )
    logger.warning("No step remains. Saving the model from its checkpoint, with the recipe's `generation` section.")


def _has_generation_config(model_directory: Path, generation_config: GenerationConfig) -> bool:
    """Compare the saved options, except the token ids, which the Trainer aligns with the tokenizer."""
    saved_options = GenerationConfig.from_pretrained(model_directory).to_dict()
    return all(
        saved_options.get(name) == value
        for name, value in generation_config.to_dict().items()
        if not name.startswith("_") and not name.endswith("_token_id")
    )


def _save_full_model(trainer: SummarizerTrainer, model_directory: Path) -> None:
    # Every process calls `save_model`, because sharded training gathers the weights there. Only the main one writes.
    staging = write_directory_atomically if trainer.args.should_save else nullcontext
    with staging(model_directory) as staging_directory:
        trainer.save_model(str(staging_directory))


def _save_lora_model(
    peft_model: PeftModel,
    tokenizer: SummarizerTokenizer,
    backbone: str,
    backbone_directory: str,
    options: LoraOptions,
    run_directory: RunDirectory,
) -> None:
    """Save the delta and merge it, so that the model has fp32 backbone weights and exactly the delta's update."""
    delta_directory = run_directory.path / _DELTA_DIRECTORY_NAME
    model, updates = extract_lora_updates(peft_model)
    scaled_updates = {name: (options.keep * up, down) for name, (up, down) in updates.items()}
    save_delta(delta_directory, backbone, model, tokenizer, scaled_updates)
    merge_delta(delta_directory, run_directory.model_directory, backbone_directory)
    parent_delta = _find_parent_delta(backbone)
    if parent_delta is not None:
        rebase_delta(delta_directory, parent_delta)


def _find_parent_delta(backbone: str) -> Path | None:
    """Return the delta that `backbone` was merged from, if it is a bundled checkpoint or a LoRA run's model."""
    if backbone in constants.list_bundled_checkpoints():
        return constants.BUNDLED_DELTAS_DIRECTORY / backbone
    delta_directory = Path(backbone).parent / _DELTA_DIRECTORY_NAME
    is_run_model = Path(backbone).name == "model" and (delta_directory / constants.DELTA_MANIFEST_NAME).is_file()
    return delta_directory if is_run_model else None
