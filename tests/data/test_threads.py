"""Fits use the cores that they are allowed, and leave the user's settings alone."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import gaussians, make_data
from threadpoolctl import threadpool_info, threadpool_limits

from sk_bitempered import BiTemperedClassifier, BiTemperedClassifierCV
from sk_bitempered._data import borrowed_cores, threads


@pytest.fixture(autouse=True)
def _as_in_a_script(monkeypatch):
    """Hide the threads that pytest and earlier tests run."""
    before, listed = set(threading.enumerate()), threading.enumerate
    before.discard(threading.current_thread())
    monkeypatch.setattr(
        threading, "enumerate", lambda: [t for t in listed() if t not in before]
    )


def blas_threads():
    return {
        lib["num_threads"] for lib in threadpool_info() if lib["user_api"] == "blas"
    }


def on_each_thread(function, n_threads):
    """Return `function` of so many threads at once; with fewer, it times out."""
    barrier = threading.Barrier(n_threads, timeout=10)
    return threads.thread_map(
        lambda _: (barrier.wait(), function())[1], range(n_threads)
    )


def test_results_do_not_depend_on_the_thread_count():
    X, y = gaussians(100_000, [1] * 5, 2, n_features=30)
    fits = []
    for n_threads in 1, 2, 3:
        with threadpool_limits(n_threads):
            fits.append(BiTemperedClassifier().fit(X, y).coef_)
    assert_array_equal(fits[0], fits[1])
    assert_array_equal(fits[0], fits[2])


def test_the_allowance_of_blas_goes_to_our_threads_and_comes_back():
    with threadpool_limits(3):
        with borrowed_cores():
            assert on_each_thread(blas_threads, 3) == [{1}] * 3
        assert blas_threads() == {3}


def test_fits_in_many_threads_leave_the_thread_settings():
    X, y = make_data(n_rows=3000)
    with threadpool_limits(2), ThreadPoolExecutor(4) as pool:
        before = threadpool_info()
        fits = list(pool.map(lambda _: BiTemperedClassifier().fit(X, y), range(12)))
        assert threadpool_info() == before
    for fit in fits:
        assert_allclose(fit.coef_, fits[0].coef_, atol=1e-3)


@pytest.mark.parametrize("limit", [1, 3])
def test_a_limit_entered_during_another_thread_s_fit_is_undone(limit):
    has_begun, may_end = threading.Event(), threading.Event()

    def fit():
        with borrowed_cores():
            has_begun.set()
            may_end.wait(10)

    with threadpool_limits(2):
        worker = threading.Thread(target=fit)
        worker.start()
        has_begun.wait(10)
        assert blas_threads() == {2}  # what a fork would inherit
        with threadpool_limits(limit):
            may_end.set()
            worker.join()
        assert blas_threads() == {2}


def test_scorers_run_under_the_user_s_own_limit():
    with threadpool_limits(2):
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


def test_no_limit_is_set_while_another_thread_runs():
    may_end = threading.Event()
    other = threading.Thread(target=may_end.wait, args=[10], daemon=False)
    other.start()
    with threadpool_limits(2), borrowed_cores():
        found = blas_threads()
    may_end.set()
    other.join()
    assert found == {2}
