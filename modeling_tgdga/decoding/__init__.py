"""Fast generation, and the logits processor that restricts names and numbers."""

from .engine import GenerationEngine
from .generation import clear_cache, generate
from .name_guard import NameGuard, Spelling
from .outputs import GenerationDetails

__all__ = ["GenerationDetails", "GenerationEngine", "NameGuard", "Spelling", "clear_cache", "generate"]
