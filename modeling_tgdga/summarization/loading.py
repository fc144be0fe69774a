"""Load a summarization pipeline on the best available device."""

from pathlib import Path

from accelerate import PartialState
from transformers import AutoConfig, AutoTokenizer

from ..decoding.eligibility import select_load_dtype
from ..hub.bundled import resolve_model_directory
from ..hub.constants import DEFAULT_CLUSTER_CHECKPOINT, DEFAULT_CONVERSATION_CHECKPOINT
from ..hub.loading import load_model, resolve_base_directory
from ..schema.cluster import Cluster
from ..schema.conversation import Conversation
from ..utils.devices import select_device
from .pipeline import SummarizationPipeline


def load_pipeline(model: str, backbone: Path | None = None, exact: bool = False) -> SummarizationPipeline:
    """Load a pipeline on this process's device, without running remote code or loading a pickle.

    Args:
        model: a bundled name, a model or adapter directory, or a Hub id.
        backbone: a local copy of the backbone of a bundled checkpoint, or the base of an adapter that names none.
        exact: whether to compute in fp32 instead of the device's fastest precision.

    Returns:
        The pipeline.

    Raises:
        ModelNotFoundError: if the model or its backbone is neither on disk nor available for download.
    """
    model_directory = resolve_model_directory(model, backbone)
    base_directory = resolve_base_directory(model_directory, backbone)
    device = get_process_state().device
    config = AutoConfig.from_pretrained(base_directory, trust_remote_code=False)
    loaded_model = load_model(model_directory, select_load_dtype(config, device, exact), backbone)
    has_tokenizer = Path(model_directory, "tokenizer_config.json").is_file()
    tokenizer_directory = model_directory if has_tokenizer else base_directory
    tokenizer = AutoTokenizer.from_pretrained(tokenizer_directory, trust_remote_code=False)
    return SummarizationPipeline(loaded_model, tokenizer, task="summarization", device=device, quantize=not exact)


def select_checkpoint(source: Conversation | Cluster) -> str:
    """Return the name of the default bundled checkpoint for the type of `source`."""
    return DEFAULT_CLUSTER_CHECKPOINT if isinstance(source, Cluster) else DEFAULT_CONVERSATION_CHECKPOINT


def get_process_state() -> PartialState:
    """Return this process's device, and its rank among the processes of `accelerate launch`."""
    return PartialState(cpu=select_device().type == "cpu")
