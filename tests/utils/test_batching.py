from modeling_tgdga.utils.batching import create_sorted_batches, iterate_chunks


def test_create_sorted_batches_limits_rows_and_padded_tokens():
    batches = create_sorted_batches([5, 200, 6, 40, 7, 45, 8], max_rows=3, max_tokens=100)
    assert batches == [[1], [5, 3], [6, 4, 2], [0]]


def test_iterate_chunks_limits_item_count_and_size():
    assert list(map(len, iterate_chunks([1] * 600, int))) == [256, 256, 88]
    assert list(map(len, iterate_chunks([400_000] * 5, int))) == [2, 2, 1]
    assert list(map(len, iterate_chunks([1] * 600, int, process_count=2))) == [512, 88]
