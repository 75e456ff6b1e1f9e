"""Memory."""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from support import gaussians, spoil
from threadpoolctl import threadpool_limits

from sk_bitempered import BiTemperedClassifier, find_label_issues


def peak_bytes(X, y, work=None):
    tracemalloc.start()
    try:
        with threadpool_limits(2):
            (work or BiTemperedClassifier().fit)(X, y)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def long_data(n_rows, n_features):
    random = np.random.default_rng(0)
    X = random.standard_normal((n_rows, n_features), np.float32)
    return X, (X[:, :5] + random.gumbel(size=(n_rows, 5))).argmax(axis=1)


@pytest.mark.parametrize("is_mapped", [False, True])
def test_long_data_are_not_copied(is_mapped, tmp_path):
    X, y = long_data(1_000_000, 60)
    if is_mapped:
        np.save(tmp_path / "X.npy", X)
        X = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert peak_bytes(X, y) < 0.25 * X.nbytes


def test_sparse_data_are_not_made_dense():
    random = np.random.default_rng(0)
    positions = np.arange(20_000) % 4000, random.integers(20_000, size=20_000)
    X = sparse.csr_array((np.ones(20_000), positions))
    assert peak_bytes(X, np.arange(4000) % 3) < 0.05 * 8 * np.prod(X.shape)


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame])
def test_a_large_frame_of_bytes_is_read_block_by_block(library):
    random = np.random.default_rng(0)
    columns = {
        f"c{i}": random.integers(2, size=400_000, dtype=np.uint8) for i in range(50)
    }
    y = columns["c0"] ^ (random.random(400_000) < 0.1)
    frame, model = library(columns), BiTemperedClassifier()
    assert peak_bytes(frame, y, lambda X, y: model.fit(X, y).predict_proba(X)) < 70e6
    assert model.score(frame, y) == np.mean(y == columns["c0"])  # as floats: 160 MB


def test_wide_raw_columns():
    X, y = gaussians(1500, [1, 1, 1], 4, n_features=1500)
    X *= np.logspace(0, 4, 1500)
    assert peak_bytes(X, spoil(y, 0.1)) < 3 * X.nbytes


def test_an_audit_of_many_classes_takes_a_few_times_its_probabilities():
    random, y = np.random.default_rng(0), np.arange(60_000) % 200
    table = random.random((len(y), 200)) + 300 * np.eye(200)[y]
    table /= table.sum(axis=1, keepdims=True)
    audit = partial(find_label_issues, pred_probs=table)
    assert peak_bytes(None, spoil(y, 0.1), audit) < 3 * table.nbytes
