"""Save and upload a model as a complete Hub repository, with its model card."""

import transformers  # noqa: F401  (runs the registration hook before any submodule; see registration.py)
