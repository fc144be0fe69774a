"""Split inputs into length-sorted batches, and streams into bounded chunks."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")

# A chunk takes a few minutes at most to summarize, which bounds the work that a killed process loses.
_MAX_CHUNK_ITEM_COUNT = 256
_MAX_CHUNK_CHARACTER_COUNT = 600_000


def create_sorted_batches(lengths: Sequence[int], max_rows: int, max_tokens: int) -> list[list[int]]:
    """Group rows of similar length, to minimize padding.

    Args:
        lengths: the positive token count of each row.
        max_rows: the maximum number of rows in a batch.
        max_tokens: the maximum size of a padded batch. A longer row forms a batch by itself.

    Returns:
        The indices into `lengths` of each batch, longest row first.
    """
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        if batches and len(batches[-1]) < min(max_rows, max_tokens // lengths[batches[-1][0]]):
            batches[-1].append(index)
        else:
            batches.append([index])
    return batches


def iterate_chunks(
    items: Iterable[Item], get_size: Callable[[Item], int], process_count: int = 1
) -> Iterator[list[Item]]:
    """Read a stream in chunks of bounded item count and size.

    Args:
        items: the stream.
        get_size: returns the character count of an item.
        process_count: the number of processes that share a chunk. Both bounds are multiplied by it.

    Yields:
        Consecutive, non-empty lists of items.
    """
    chunk: list[Item] = []
    character_count = 0
    for item in items:
        chunk.append(item)
        character_count += get_size(item)
        if (
            len(chunk) >= process_count * _MAX_CHUNK_ITEM_COUNT
            or character_count >= process_count * _MAX_CHUNK_CHARACTER_COUNT
        ):
            yield chunk
            chunk = []
            character_count = 0
    if chunk:
        yield chunk
