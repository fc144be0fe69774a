"""The schema of a training recipe, which docs/reference/recipes.md describes, and its YAML loader."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)
from ruamel.yaml import YAML, YAMLError

from ..data.columns import Columns
from ..data.loading import DataSet, resolve_recipe_data_path
from ..errors import InputError
from .augmentation.cluster import ClusterAugmentation
from .augmentation.dialogue import DialogueAugmentation
from .augmentation.minutes import MinutesAugmentation

RECURRENT_BACKBONE = "recurrent"

_BOOLEAN_WORDS = {"yes": True, "on": True, "no": False, "off": False}


def _parse_boolean_words(options: dict[str, Any]) -> dict[str, Any]:
    """Convert YAML 1.1 booleans, which YAML 1.2 reads as truthy strings. "no" is also a value of `*_strategy`."""
    return {
        name: value if name.endswith("_strategy") else _BOOLEAN_WORDS.get(str(value).lower(), value)
        for name, value in options.items()
    }


# Keyword arguments for a Transformers class, which validates them.
Options = Annotated[dict[str, Any], AfterValidator(_parse_boolean_words)]
_WRAP_IN_LIST = BeforeValidator(lambda value: value if isinstance(value, list) else [value])


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class TopicOptions(_Section):
    """The `topics` section."""

    num_topics: PositiveInt = 50
    words_per_topic: PositiveInt = 100


class LoraOptions(_Section):
    """The `lora` section. `keep` scales the trained update."""

    rank: PositiveInt
    alpha: PositiveFloat
    keep: FiniteFloat = 1.0
    frozen_encoder_layers: NonNegativeInt = 0
    quantize: bool = False


class Source(_Section):
    """A data set and the number of examples to sample from it. A string abbreviates `{file: STRING}`."""

    file: Path
    subset: str | None = None
    split: str | None = None
    input_column: str | None = None
    summary_column: str | None = None
    query_column: str | None = None
    include_private: bool = False
    rows: PositiveInt | None = None

    @model_validator(mode="before")
    @classmethod
    def _expand_abbreviation(cls, value: object) -> object:
        return {"file": value} if isinstance(value, str | Path) else value

    def open_dataset(self, data_directory: Path, default_split: str = "train") -> DataSet:
        """Return the data set.

        Args:
            data_directory: the directory that a relative `file` is resolved against.
            default_split: the split to read if `split` is not set.

        Raises:
            InputError: if `file` is neither an existing path nor a Hub data set.
        """
        path = resolve_recipe_data_path(self.file, data_directory)
        columns = Columns(self.input_column, self.summary_column, self.query_column)
        return DataSet(path, columns, self.subset, self.split or default_split, self.include_private)


class ClusterSource(Source):
    """A training source of MemSum."""

    natural_length: bool = True
    follow_reading: bool = False
    augmentation: ClusterAugmentation = ClusterAugmentation()


class DialogueSources(_Section):
    """The `data` section of a dialogue recipe."""

    train: Annotated[list[Source], _WRAP_IN_LIST, Field(min_length=1)]
    validation: Source | None = None


class ClusterSources(_Section):
    """The `data` section of a MemSum recipe."""

    train: Annotated[list[ClusterSource], _WRAP_IN_LIST, Field(min_length=1)]
    validation: Source | None = None


class MemoryStage(_Section):
    """The `memory` section."""

    data: Annotated[list[ClusterSource], _WRAP_IN_LIST, Field(min_length=1)]
    training: Options = {}


class _BaseRecipe(_Section):
    backbone: str
    backbone_options: Options = {}
    model: Options = {}
    lora: LoraOptions | None = None
    training: Options = {}
    generation: Options = {}


class DialogueRecipe(_BaseRecipe):
    """A recipe for TGDGA or the pointer-generator."""

    architecture: Literal["tgdga", "pointer_generator"] = "tgdga"
    data: DialogueSources
    topics: TopicOptions | None = None
    augmentation: DialogueAugmentation = DialogueAugmentation()
    guard_targets: bool = True
    truncation: bool = False


class MinutesRecipe(_BaseRecipe):
    """A recipe for TGDGA whose rows have minutes in place of a summary."""

    architecture: Literal["tgdga"] = "tgdga"
    task: Literal["minutes"]
    data: DialogueSources
    augmentation: MinutesAugmentation = MinutesAugmentation()


class ClusterRecipe(_BaseRecipe):
    """A recipe for MemSum."""

    architecture: Literal["memsum"]
    data: ClusterSources
    guard_targets: bool = True
    memory: MemoryStage | None = None


Recipe = DialogueRecipe | MinutesRecipe | ClusterRecipe


def parse_recipe(sections: object, recipe_name: str = "The recipe") -> Recipe:
    """Validate a mapping of sections against the schema.

    Args:
        sections: the decoded YAML.
        recipe_name: the subject of an error message.

    Returns:
        The recipe of the architecture that `sections` names.

    Raises:
        InputError: if a key is unknown or missing, or a value is invalid.
    """
    recipe_class: type[Recipe] = DialogueRecipe
    if isinstance(sections, dict) and sections.get("architecture") == "memsum":
        recipe_class = ClusterRecipe
    elif isinstance(sections, dict) and "task" in sections:
        recipe_class = MinutesRecipe
    try:
        return recipe_class.model_validate(sections)
    except ValidationError as error:
        messages = (f"{'.'.join(map(str, detail['loc'])) or 'recipe'}: {detail['msg']}" for detail in error.errors())
        raise InputError(f"{recipe_name} is invalid. {'; '.join(messages)}.") from error


def load_recipe(path: Path) -> Recipe:
    """Read a recipe file.

    Args:
        path: a YAML file.

    Returns:
        The recipe.

    Raises:
        InputError: if the file is not YAML or does not match the schema.
    """
    try:
        sections = YAML(typ="safe").load(path)
    except YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from error
    return parse_recipe(sections, f"The recipe {path}")


@contextmanager
def report_invalid_section(*section_names: str) -> Iterator[None]:
    """Convert any error in the block, which passes a section's options to a library, to an `InputError`.

    Transformers and torch reject a bad option with many exception types. An `OSError` is not caused by an option.
    """
    try:
        yield
    except OSError:
        raise
    except Exception as error:
        names = " or ".join(f"`{name}`" for name in section_names)
        raise InputError(f"The recipe's {names} section is invalid: {error}") from error
