"""Inference-only implementations of the backbones, on the weights of the Transformers models."""
