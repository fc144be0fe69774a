"""Importing this module registers the Auto classes and the `summarization` pipeline with Transformers.

The post-import hook of `__init__.py` imports this module in the middle of whichever module first imports
`transformers`. That module is only partially initialized, so this one must not depend on it. Two rules ensure that:
the pipeline and `hub` are imported on first use, and the packages that are imported here and that use Transformers
(`models` and `publishing`) import it in their `__init__.py`, before any of their modules starts to run.
"""

from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer, pipelines

from .models.auto import ARCHITECTURES
from .models.backbones.recurrent import RecurrentBackbone, RecurrentConfig


class _LazyDefaultModel(dict[str, None]):
    """The task's `default` entry. The bundled checkpoint is merged only when `pipeline()` reads its `model` key."""

    def __getitem__(self, key: str) -> tuple[str, None]:  # type: ignore[override]
        from .hub.bundled import checkpoint

        return checkpoint(), None


def register_with_transformers() -> None:
    """Register every architecture with the Auto classes, and restore `pipeline("summarization")`."""
    AutoConfig.register(RecurrentConfig.model_type, RecurrentConfig, exist_ok=True)
    AutoModelForSeq2SeqLM.register(RecurrentConfig, RecurrentBackbone, exist_ok=True)
    for model_type, (config_class, tokenizer_class, model_class) in ARCHITECTURES.items():
        AutoConfig.register(model_type, config_class, exist_ok=True)
        AutoTokenizer.register(config_class, tokenizer_class, exist_ok=True)
        for auto_class in (AutoModel, AutoModelForSeq2SeqLM):
            auto_class.register(config_class, model_class, exist_ok=True)

    # Transformers 5 removed this task, and raises for it before it consults the registry.
    pipelines.REMOVED_TASKS.pop("summarization", None)
    # The entry has the form of the built-in tasks. `register_pipeline` would need the class itself, and would mark it
    # so that saving a pipeline writes `custom_pipelines`, which makes the directory require `trust_remote_code`.
    pipelines.PIPELINE_REGISTRY.supported_tasks["summarization"] = {
        "impl": "modeling_tgdga.SummarizationPipeline",
        "pt": (AutoModelForSeq2SeqLM,),
        "default": _LazyDefaultModel(model=None),
        "type": "text",
    }


register_with_transformers()
