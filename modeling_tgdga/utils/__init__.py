"""Helpers for files, batches, devices and hashes."""
