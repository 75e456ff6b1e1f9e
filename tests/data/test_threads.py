"""Fits use the cores that they are allowed, and leave the user's settings alone."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import NearestNeighbors
from support import gaussians, make_data
from threadpoolctl import threadpool_limits

from sk_bitempered import (
    BiTemperedClassifier,
    BiTemperedClassifierCV,
    find_label_issues,
)
from sk_bitempered._rows import borrowed_cores, threads


def blas_threads():
    return {lib.num_threads for lib in threads._libraries("blas").lib_controllers}


class FakeBlas:
    """A library with one limit for the whole process, as OpenBLAS has."""

    def __init__(self):
        self.num_threads, self.lib_controllers = 2, [self]

    def limit(self, limits):
        restore = ExitStack()
        restore.callback(setattr, self, "num_threads", self.num_threads)
        self.num_threads = limits
        return restore


@pytest.fixture(params=["found", "fake"])
def limit_blas(request, monkeypatch):
    """Return a way to limit BLAS: the real one if it is seen, as on macOS it is not."""
    if request.param == "fake":
        fake = FakeBlas()
        monkeypatch.setattr(threads, "_libraries", lambda user_api: fake)
        return fake.limit
    if not blas_threads():
        pytest.skip("threadpoolctl sees no BLAS")
    return threadpool_limits


def on_each_thread(function, n_threads):
    """Return `function` of so many threads at once; with fewer, it times out."""
    barrier = threading.Barrier(n_threads, timeout=10)
    return threads.thread_map(
        lambda _: (barrier.wait(), function())[1], range(n_threads)
    )


def test_results_do_not_depend_on_the_thread_count(limit_blas):
    X, y = gaussians(100_000, [1] * 5, 2, n_features=30)
    fits = []
    for n_threads in 1, 2, 3:
        with limit_blas(n_threads):
            fits.append(BiTemperedClassifier().fit(X, y).coef_)
    assert_array_equal(fits[0], fits[1])
    assert_array_equal(fits[0], fits[2])


def test_the_allowance_of_blas_goes_to_our_threads_and_comes_back(limit_blas):
    with limit_blas(3):
        with borrowed_cores():
            assert on_each_thread(blas_threads, 3) == [{1}] * 3
        assert blas_threads() == {3}


def test_fits_in_many_threads_leave_the_thread_settings(limit_blas):
    X, y = make_data(n_rows=3000)
    with limit_blas(2), ThreadPoolExecutor(4) as pool:
        before = blas_threads()
        fits = list(pool.map(lambda _: BiTemperedClassifier().fit(X, y), range(12)))
        assert blas_threads() == before
    for fit in fits:
        assert_allclose(fit.coef_, fits[0].coef_, atol=1e-3)


def test_two_searches_for_neighbours_never_overlap(monkeypatch):
    """Each sets and restores the limit of BLAS, so an overlap would leave it wrong."""
    kneighbors, meeting = NearestNeighbors.kneighbors, threading.Barrier(2)

    def wait_for_another(*arguments):
        with pytest.raises(threading.BrokenBarrierError):
            meeting.wait(timeout=1)
        return kneighbors(*arguments)

    monkeypatch.setattr(NearestNeighbors, "kneighbors", wait_for_another)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: find_label_issues(*make_data()), range(2)))
    assert meeting.broken


@pytest.mark.parametrize("limit", [1, 3])
def test_a_limit_entered_during_another_thread_s_fit_is_undone(limit, limit_blas):
    has_begun, may_end = threading.Event(), threading.Event()

    def fit():
        with borrowed_cores():
            has_begun.set()
            may_end.wait(10)

    with limit_blas(2):
        worker = threading.Thread(target=fit)
        worker.start()
        has_begun.wait(10)
        assert blas_threads() == {2}  # what a fork would inherit
        with limit_blas(limit):
            may_end.set()
            worker.join()
        assert blas_threads() == {2}


def test_scorers_run_under_the_user_s_own_limit(limit_blas):
    with limit_blas(2):
        search = BiTemperedClassifierCV(scoring=lambda *_: min(blas_threads()))
        assert search.fit(*make_data()).best_score_ == 2


def test_without_a_known_blas_all_cores_are_used(monkeypatch):
    nothing = threads.ThreadpoolController().select(user_api="none")
    monkeypatch.setattr(threads, "_libraries", lambda user_api: nothing)
    monkeypatch.setattr(threads, "cpu_count", lambda: 3)
    with borrowed_cores():
        assert len(set(on_each_thread(threading.get_ident, 3))) == 3


def test_a_limit_that_is_each_thread_s_own_is_set_in_all(monkeypatch):
    own = threading.local()

    def limit(limits):
        own.limit = limits
        return np.errstate()

    mkl = SimpleNamespace(lib_controllers=[SimpleNamespace(num_threads=3)], limit=limit)
    monkeypatch.setattr(threads, "_libraries", lambda user_api: mkl)
    with borrowed_cores():
        assert on_each_thread(lambda: getattr(own, "limit", 3), 3) == [1, 1, 1]


def test_an_idle_thread_does_not_take_the_cores_away(limit_blas):
    with ThreadPoolExecutor(1) as left_behind:  # as by joblib or Dask
        left_behind.submit(int).result()
        with limit_blas(2), borrowed_cores():
            assert on_each_thread(blas_threads, 2) == [{1}] * 2


def test_a_fit_leaves_no_thread_behind(limit_blas):
    before = set(threading.enumerate())
    with limit_blas(2):
        BiTemperedClassifierCV().fit(*gaussians(20_000, [1] * 5, 2))
    assert set(threading.enumerate()) <= before
