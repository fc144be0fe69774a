"""Bundled checkpoints, the delta format, downloads and export."""
