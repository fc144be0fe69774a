"""Hashes of model weights."""

import hashlib
import math
from collections.abc import Iterable, Mapping

import torch
import xxhash
from torch import Tensor

from .memory_maps import is_unmodified_file_mapping

_PREFIX_VALUE_COUNT = 64
_MAX_UNSAMPLED_VALUE_COUNT = 2**14


def compute_fingerprint(named_parameters: Iterable[tuple[str, Tensor]]) -> str:
    """Identify a checkpoint by the first 64 values of each parameter, rounded to bf16.

    Deltas and model cards store the result, so the algorithm is part of their formats.

    Args:
        named_parameters: pairs of a unique name and a tensor. Tensors on the `meta` device are skipped.

    Returns:
        16 hexadecimal digits, which are the same for the fp32 and bf16 forms of the weights.
    """
    digest = hashlib.sha256()
    for _, weight in sorted(named_parameters):
        if not weight.is_meta:
            digest.update(_get_bytes(weight.detach().flatten()[:_PREFIX_VALUE_COUNT].bfloat16().float()))
    return digest.hexdigest()[:16]


def compute_checksum(tensors: Mapping[str, Tensor], context: str) -> str:
    """Hash every byte of some tensors, at about the speed of memory.

    Args:
        tensors: the tensors by name. Names, shapes and dtypes are hashed too.
        context: additional text that the checksum must depend on.

    Returns:
        32 hexadecimal digits.
    """
    digest = xxhash.xxh3_128(context.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tuple(tensor.shape)} {tensor.dtype}".encode())
        digest.update(_get_bytes(tensor.flatten()))
    return digest.hexdigest()


def compute_change_signature(weights: Iterable[Tensor]) -> str:
    """Hash the state of some weights, cheaply enough to check for changes before every use.

    The signature covers shapes, dtypes and autograd's version counters, which count every in-place operation except
    those through `.data` or NumPy. For these it also covers at least one value of every row and every column, so it
    can miss only an edit that leaves part of each affected row and column of a large matrix unchanged.

    Args:
        weights: the tensors, in a fixed order.

    Returns:
        32 hexadecimal digits.
    """
    digest = xxhash.xxh3_128()
    for weight in weights:
        version = 0 if weight.is_inference() else weight._version
        digest.update(f"{tuple(weight.shape)} {weight.dtype} {version}".encode())
        digest.update(_get_bytes(_sample_values(weight.detach())))
    return digest.hexdigest()


def _get_bytes(values: Tensor) -> memoryview:
    return values.cpu().contiguous().view(torch.uint8).numpy().data


def _sample_values(weight: Tensor) -> Tensor:
    values = weight.flatten()
    if weight.ndim != 2 or len(values) <= _MAX_UNSAMPLED_VALUE_COUNT:
        return values
    if is_unmodified_file_mapping(values):
        # A sample of every row would read the entire file. The first write ends this state, and so changes the sample.
        return values[:_PREFIX_VALUE_COUNT]
    # A stride that fits both axes and is coprime with the row length visits every row and every column.
    stride = next(step for step in range(min(weight.shape), 0, -1) if math.gcd(step, weight.shape[1]) == 1)
    return values[::stride]
