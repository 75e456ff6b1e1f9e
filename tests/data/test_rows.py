import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sk_bitempered._rows import Conversion, Subset, convert, row_hashes


@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_sample_stands_for_all_the_rows(is_weighted):
    y = (np.arange(100_000) % 50 == 0).astype(np.uint8)
    weight = np.linspace(0, 4, len(y)) if is_weighted else None
    sample = Subset(y, weight, None).sample(np.array([0.1, 1]), seed=0)
    assert_allclose(np.bincount(sample.y), [9800, 2000], rtol=0.03)
    assert_allclose(
        np.bincount(sample.y, sample.weight), np.bincount(y, weight), rtol=0.03
    )
    assert_array_equal(y[sample.picked], sample.y)


def test_a_sample_does_not_depend_on_how_the_rows_are_cut():
    y, shares = np.arange(5000) % 2, np.array([0.2, 0.5])
    whole = Subset(y, None, None).sample(shares, 7).picked
    later = Subset(y[1234:], None, None).sample(shares, 7, skipped=1234).picked
    assert_array_equal(later + 1234, whole[whole >= 1234])


def test_rows_are_hashed_by_their_values_alone():
    X = np.random.default_rng(0).integers(-1, 2, (3000, 6)) * 1.0
    hashes = row_hashes(X)
    assert len(set(hashes)) == len(np.unique(X, axis=0))
    for other in sparse.csr_array(X), X.astype(np.int8), np.asfortranarray(X * -1 * -1):
        assert_array_equal(row_hashes(other), hashes)


def test_a_misaligned_block_is_multiplied_as_any_other():
    X = np.random.default_rng(0).normal(size=(350, 6))
    received = np.frombuffer(b"0" + X.tobytes(), offset=1).reshape(X.shape)
    assert not received.flags.aligned
    block = convert(received, Conversion())
    assert block.flags.aligned
    assert_array_equal(block, X)
