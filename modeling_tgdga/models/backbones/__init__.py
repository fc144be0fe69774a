"""The encoder-decoder networks that the architectures wrap."""
