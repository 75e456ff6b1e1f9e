"""A fit on Dask warns if its labels are unrelated to X, and only then."""

import dask
import dask.array as da
import numpy as np
import pytest
from scipy import sparse
from support import gaussians, risks

from sk_bitempered import BiTemperedClassifier


@pytest.fixture(autouse=True)
def _one_thread():
    with dask.config.set(scheduler="sync"):
        yield


def hidden_in_a_difference():
    """No column shows the class by itself."""
    X, y = gaussians(600, [1, 1], 3)
    return X + 300 * np.random.default_rng(1).normal(size=(600, 1)), y


def soft():
    X, y = gaussians(600, [1, 1, 1], 3)
    return X, 0.1 * np.eye(3)[y] + 0.3


DATA = {
    "three classes": lambda: gaussians(600, [3, 2, 1], 2),
    "a rare class that is never predicted": lambda: risks(4000, 0.7, -3.5),
    "more columns than rows": lambda: gaussians(200, [1, 1], 7, n_features=300),
    "hidden in a difference": hidden_in_a_difference,
    "soft labels": soft,
}


def fit(X, y, weight=None, container=np.asarray, **options):
    lazy = da.from_array(X, chunks=(len(X) // 2, -1)).map_blocks(container)
    return BiTemperedClassifier(**options).fit(lazy, y, weight)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("make", DATA.values(), ids=DATA)
def test_only_mispaired_arrays_get_the_warning(make, container):
    X, y = make()
    fit(X, y, container=container)  # a warning would fail
    mispaired = np.random.default_rng(1).permutation(y)
    with pytest.warns(UserWarning, match="class frequencies.*different orders") as seen:
        fit(X, mispaired, container=container)
    assert [warning.filename for warning in seen] == [__file__]


def test_a_table_of_counts_is_judged_by_its_weights():
    X, y = np.array([[0.0], [0], [1], [1]]), [0, 1, 0, 1]
    fit(X, y, [300, 200, 200, 300])
    with pytest.warns(UserWarning, match="class frequencies"):
        fit(X, y, [300, 200, 299, 201])
