import random

import pytest

from modeling_tgdga.evaluation.corpus_distance import MAX_ROW_COUNT, compute_distances, sample_corpus


def generate_text(rng, word_ids):
    return " ".join(f"w{rng.choice(word_ids)}" for _ in range(20))


def test_compute_distances_tracks_bayes_error():
    rng = random.Random(0)
    low_ids = range(200)
    high_ids = range(200, 400)
    first, second, disjoint = ([[generate_text(rng, ids)] for _ in range(400)] for ids in (low_ids, low_ids, high_ids))
    # With balanced classes, the Bayes error between `first` and `mixture` is 1/4, which is a distance of 1.
    mixture = [[generate_text(rng, rng.choice([low_ids, high_ids]))] for _ in range(1200)]
    distances = compute_distances([first, second, disjoint, mixture])
    assert distances[0, :3] == pytest.approx([0, 0, 2], abs=0.25)
    assert 0.6 < distances[0, 3] < 1.1
    assert (distances == distances.T).all()
    assert compute_distances([mixture, first])[0, 1] == distances[0, 3]


def test_compute_distances_keeps_row_in_one_fold():
    rng = random.Random(0)
    corpora = [[[generate_text(rng, range(5000))] * 5 for _ in range(200)] for _ in range(2)]
    assert compute_distances(corpora)[0, 1] < 0.3


def test_sample_corpus_is_uniform():
    indices = [int(text) for (text,) in sample_corpus([str(index)] for index in range(5 * MAX_ROW_COUNT))]
    assert len(set(indices)) == MAX_ROW_COUNT
    assert sum(indices) / len(indices) == pytest.approx(2.5 * MAX_ROW_COUNT, rel=0.05)
