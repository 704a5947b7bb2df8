"""The cache of vectors, and the search among them."""

from contextlib import closing

import numpy as np
import pytest

from tonewright.qc.vectors import VectorCache, VectorIndex, cosine


@pytest.mark.parametrize("exact", [True, False])
def test_a_search_finds_what_comparing_every_pair_finds(exact):
    rng, index = np.random.default_rng(0), VectorIndex(exact)
    vectors = (rng.normal(0, 20, (4, 384))[rng.integers(4, size=150)] + rng.normal(0, 10, (150, 384))).astype(np.int8)
    for vector in vectors:
        index.add(vector)
    for vector in vectors[:20]:
        expected = [at for at, other in enumerate(vectors) if cosine(vector, other) > 0.8]
        found = index.above(vector, 0.8)
        assert found == expected if exact else found and set(found) <= set(expected)


def test_a_vector_is_computed_once_and_a_reader_changes_nothing(tmp_path):
    with closing(VectorCache(tmp_path)) as cache:
        cache.get_or_compute("one", lambda: np.array([0.5, -1]))
    with closing(VectorCache(tmp_path, read_only=True)) as cache:
        assert cache.get_or_compute("one", pytest.fail).tolist() == [64, -127]
        cache.get_or_compute("two", lambda: np.ones(2))
    with closing(VectorCache(tmp_path)) as cache:
        assert cache.get("two") is None


@pytest.mark.parametrize("read_only", [True, False])
def test_a_damaged_cache_is_passed_over(tmp_path, read_only):
    (tmp_path / "vectors.sqlite").write_bytes(b"not a database" * 100)
    with closing(VectorCache(tmp_path, read_only)) as cache:
        cache.get_or_compute("one", lambda: np.ones(2))
        assert cache.get("one").tolist() == [127, 127]
