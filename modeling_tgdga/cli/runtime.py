"""Process-wide library settings that only the command line may change."""

import sys


def initialize_transformers() -> None:
    """Import Transformers, and limit its output and the Hub client's to errors.

    Their progress bars for loading and downloading are shown only on a terminal.
    """
    import huggingface_hub  # slow to import, so `--help` and input errors do not wait for them
    import transformers

    transformers.logging.set_verbosity_error()
    huggingface_hub.logging.set_verbosity_error()
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
