"""Layers and losses that all architectures share."""
