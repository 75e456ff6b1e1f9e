"""Threads and memory."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from support import make_data
from threadpoolctl import threadpool_info, threadpool_limits

from sk_bitempered import BiTemperedClassifier


def peak_bytes(X, y):
    tracemalloc.start()
    try:
        BiTemperedClassifier().fit(X, y)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def long_data(n_rows, n_features):
    random = np.random.default_rng(0)
    X = random.standard_normal((n_rows, n_features), np.float32)
    return X, (X[:, :5] + random.gumbel(size=(n_rows, 5))).argmax(axis=1)


def test_results_do_not_depend_on_the_thread_count():
    X, y = long_data(100_000, 30)
    fits = []
    for n_threads in 1, 2, 3:
        with threadpool_limits(n_threads):
            fits.append(BiTemperedClassifier().fit(X, y).coef_)
    assert_array_equal(fits[0], fits[1])
    assert_array_equal(fits[0], fits[2])


def test_fits_in_many_threads_leave_the_thread_settings():
    X, y = make_data(n_rows=3000)
    with threadpool_limits(2), ThreadPoolExecutor(4) as pool:
        before = threadpool_info()
        fits = list(pool.map(lambda _: BiTemperedClassifier().fit(X, y), range(12)))
        assert threadpool_info() == before
    for fit in fits:
        assert_allclose(fit.coef_, fits[0].coef_, atol=1e-3)


@pytest.mark.parametrize("is_mapped", [False, True])
def test_long_data_are_not_copied(is_mapped, tmp_path):
    X, y = long_data(1_000_000, 60)
    if is_mapped:
        np.save(tmp_path / "X.npy", X)
        X = np.load(tmp_path / "X.npy", mmap_mode="r")
    with threadpool_limits(2):
        assert peak_bytes(X, y) < 0.25 * X.nbytes


def test_sparse_data_are_not_made_dense():
    random = np.random.default_rng(0)
    positions = np.arange(20_000) % 4000, random.integers(20_000, size=20_000)
    X = sparse.csr_array((np.ones(20_000), positions))
    assert peak_bytes(X, np.arange(4000) % 3) < 0.05 * 8 * np.prod(X.shape)
