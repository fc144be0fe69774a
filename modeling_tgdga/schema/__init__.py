"""Data types of inputs and results."""
