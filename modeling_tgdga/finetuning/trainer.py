"""The Trainer subclasses that run a recipe, and their arguments."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from peft import PeftModel
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR
from torch.utils.data import Sampler
from transformers import (
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
    TrainerCallback,
    TrainerControl,
    TrainerState,
    TrainingArguments,
    get_scheduler,
)
from transformers.trainer import TRAINER_STATE_NAME, TRAINING_ARGS_NAME
from transformers.trainer_pt_utils import LengthGroupedSampler

from ..errors import InputError
from ..models.layers.losses import compute_token_loss
from ..models.modeling_utils import SummarizerOutput
from ..utils.devices import select_device, supports_bf16
from ..utils.files import write_atomically
from .checkpointing import find_last_checkpoint
from .lora import link_base_model
from .recipe import report_invalid_section

_POSITIVE_INTEGER_OPTIONS = ("per_device_train_batch_size", "per_device_eval_batch_size", "gradient_accumulation_steps")


class _SingleDeviceArguments(Seq2SeqTrainingArguments):
    @property
    def n_gpu(self) -> int:
        """At most 1. `nn.DataParallel` cannot gather MemSum's outputs, whose source length differs between replicas."""
        return min(super().n_gpu, 1)


def build_training_arguments(
    options: dict[str, Any], output_directory: Path, section_name: str, has_validation: bool = False, **defaults: Any
) -> Seq2SeqTrainingArguments:
    """Build and check the arguments of a stage. By default it uses a GPU and bf16 if the machine has them.

    Args:
        options: the stage's `training` section, which overrides every default.
        output_directory: the directory of the stage's checkpoints.
        section_name: the name of that section, for error messages.
        has_validation: whether the stage has a validation data set.
        defaults: further default values.

    Returns:
        The arguments. Creating them resets Accelerate's global state, so the newest arguments must be used first.

    Raises:
        InputError: if an option is unknown, or has a value that would fail during training.
    """
    device = torch.device("cpu") if options.get("use_cpu") else select_device()
    defaults = {
        "use_cpu": device.type == "cpu",
        "bf16": supports_bf16(device) and not options.get("fp16"),
        "dataloader_pin_memory": device.type == "cuda",
        "disable_tqdm": False,
        "eval_strategy": "epoch" if has_validation else "no",
        "label_names": ["labels"],
        **defaults,
    }
    with report_invalid_section(section_name):
        # The Trainer would upload the whole run directory, and its pickled arguments. The runner uploads the model.
        fixed_options = {"output_dir": str(output_directory), "push_to_hub": False}
        arguments = _SingleDeviceArguments(**{**defaults, **options, **fixed_options})
        _check_training_arguments(arguments, has_validation)
    return arguments


def _check_training_arguments(arguments: TrainingArguments, has_validation: bool) -> None:
    """Raise the errors that the Trainer would raise only at its first step or evaluation, or not at all."""
    for name in _POSITIVE_INTEGER_OPTIONS:
        value = getattr(arguments, name)
        if not isinstance(value, int) or value < 1:
            raise ValueError(f"`{name}` must be a positive integer, got {value!r}.")
    if arguments.max_steps == 0 or (arguments.max_steps < 0 and arguments.num_train_epochs <= 0):
        raise ValueError(
            f"max_steps={arguments.max_steps} and num_train_epochs={arguments.num_train_epochs} give no training step."
        )
    if not has_validation and (arguments.eval_strategy != "no" or arguments.eval_on_start):
        raise ValueError("`eval_strategy` and `eval_on_start` require `data.validation`.")
    if arguments.metric_for_best_model not in (None, "loss", "eval_loss"):
        raise ValueError(f"`metric_for_best_model` must be 'loss', got {arguments.metric_for_best_model!r}.")
    placeholder_model = nn.Linear(1, 1)
    optimizer_class, optimizer_options = Seq2SeqTrainer.get_optimizer_cls_and_kwargs(arguments, placeholder_model)
    optimizer = optimizer_class(placeholder_model.parameters(), **optimizer_options)
    get_scheduler(arguments.lr_scheduler_type, optimizer, 1, 2, arguments.lr_scheduler_kwargs)


class _TrainerStateCallback(TrainerCallback):
    """Applies the current step intervals to a resumed state, and keeps the run's path out of a saved one."""

    def on_train_begin(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        state.compute_steps(args, state.max_steps)
        state.train_batch_size = args.train_batch_size
        state.best_model_checkpoint = _find_best_checkpoint(args, state)

    def on_save(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        state_path = Path(args.output_dir, f"checkpoint-{state.global_step}", TRAINER_STATE_NAME)
        if args.should_save and state.best_model_checkpoint is not None and state_path.exists():
            with write_atomically(state_path) as temporary_path:
                replace(state, best_model_checkpoint=None).save_to_json(temporary_path)


class _EpochSeedCallback(TrainerCallback):
    """Seeds `generator` from the epoch, so that a run that resumes within an epoch continues in the same order."""

    def __init__(self, generator: torch.Generator) -> None:
        self.generator = generator

    def on_epoch_begin(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        seed = args.seed if args.data_seed is None else args.data_seed
        self.generator.manual_seed(seed + int(state.epoch))


def _find_best_checkpoint(arguments: TrainingArguments, state: TrainerState) -> str | None:
    checkpoint = Path(arguments.output_dir, f"checkpoint-{state.best_global_step}")
    return str(checkpoint) if checkpoint.is_dir() else None


class ResumableTrainer(Seq2SeqTrainer):
    """A Trainer that resumes with its current arguments, and whose checkpoints contain no local path."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._sampler_generator = torch.Generator()
        callbacks = [_TrainerStateCallback(), _EpochSeedCallback(self._sampler_generator)]
        super().__init__(*args, callbacks=callbacks, **kwargs)

    def count_remaining_steps(self) -> int:
        """Return the number of optimizer steps after the last complete checkpoint in the output directory.

        Raises:
            InputError: if the data fills no batch, or the checkpoint is beyond the last step.
        """
        dataloader = self.get_train_dataloader()
        if len(dataloader) == 0:
            raise InputError(f"With `dataloader_drop_last`, the {len(self.train_dataset)} examples fill no batch.")
        *_, total_step_count = self.set_initial_training_values(self.args, dataloader)
        checkpoint = find_last_checkpoint(Path(self.args.output_dir))
        completed_step_count = 0 if checkpoint is None else _load_state(checkpoint).global_step
        if completed_step_count > total_step_count:
            raise InputError(
                f"The recipe ends at step {total_step_count}, but {checkpoint} is at step {completed_step_count}. "
                "Increase `max_steps` or `num_train_epochs`, or choose another output directory."
            )
        return total_step_count - completed_step_count

    def train_or_resume(self) -> None:
        """Take the remaining steps. If there are none, load the weights that the run ended with."""
        checkpoint = find_last_checkpoint(Path(self.args.output_dir))
        if checkpoint is None or self.count_remaining_steps() > 0:
            self.train(resume_from_checkpoint=checkpoint and str(checkpoint))
            return
        # Resumed in the middle of an epoch, `train` would take one step more than `max_steps`.
        best_checkpoint = _find_best_checkpoint(self.args, _load_state(checkpoint))
        self._load_from_checkpoint((self.args.load_best_model_at_end and best_checkpoint) or str(checkpoint))

    def save_model(self, output_dir: str, *args: Any, **kwargs: Any) -> None:
        """Save the model without the pickled arguments, which contain the output directory and are never read."""
        super().save_model(output_dir, *args, **kwargs)
        if self.args.should_save:
            Path(output_dir, TRAINING_ARGS_NAME).unlink(missing_ok=True)
            if isinstance(self.model, PeftModel):
                link_base_model(Path(output_dir))

    def _load_optimizer_and_scheduler(self, checkpoint: str | None) -> None:
        """Load the moments and the step count, but retain the current hyperparameters, which Trainer overwrites."""
        hyperparameters = [
            {name: value for name, value in group.items() if name not in ("params", "lr")}
            for group in self.optimizer.param_groups
        ]
        super()._load_optimizer_and_scheduler(checkpoint)
        for group, group_hyperparameters in zip(self.optimizer.param_groups, hyperparameters, strict=True):
            group.update(group_hyperparameters)
        scheduler = self.lr_scheduler
        if isinstance(scheduler, LambdaLR) and scheduler.last_epoch > 0:
            scheduler.base_lrs = [group["initial_lr"] for group in self.optimizer.param_groups]
            scheduler.last_epoch -= 1
            scheduler.step()  # evaluates the current schedule at the checkpoint's step

    def _get_train_sampler(self, *args: Any, **kwargs: Any) -> Sampler | None:
        """Group examples by the global batch size, so that their order does not depend on the process count."""
        sampler = super()._get_train_sampler(*args, **kwargs)
        if isinstance(sampler, LengthGroupedSampler):
            sampler.batch_size *= self.args.world_size
            sampler.generator = self._sampler_generator  # by default it draws from the global state, as dropout does
        return sampler


class SummarizerTrainer(ResumableTrainer):
    """Minimizes the label-smoothed token loss plus the model's `auxiliary_loss` output."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, compute_loss_func=self._compute_total_loss, **kwargs)

    def compute_loss(self, model: nn.Module, inputs: dict[str, Tensor], *args: Any, **kwargs: Any) -> Any:
        """Also pass the labels as `reference_ids`, because the Trainer withholds `labels` from the model."""
        return super().compute_loss(model, {**inputs, "reference_ids": inputs["labels"]}, *args, **kwargs)

    def _compute_total_loss(
        self, outputs: SummarizerOutput, labels: Tensor, num_items_in_batch: Tensor | int | None = None
    ) -> Tensor:
        return compute_token_loss(
            outputs.logits,
            labels,
            outputs.auxiliary_loss,
            num_items_in_batch,
            label_smoothing=self.args.label_smoothing_factor,
        )


def _load_state(checkpoint: Path) -> TrainerState:
    return TrainerState.load_from_json(checkpoint / TRAINER_STATE_NAME)
