"""Stored models. The files in tests/pickles come from releases: never remake them."""

import pickle
import pickletools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import ESTIMATORS, make_data, name_of

STORED = sorted(Path(__file__).parent.glob("pickles/*.pickle"))


def test_each_estimator_has_a_stored_model():
    assert {path.stem.split("-")[0] for path in STORED} == set(map(name_of, ESTIMATORS))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_stored_models_open_whole(path):
    model, columns, y, probabilities = pickle.loads(path.read_bytes())
    X = pd.DataFrame(columns)
    assert_allclose(model.predict_proba(X), probabilities, atol=1e-12)
    assert set(vars(model)) == set(vars(type(model)(**model.get_params()).fit(X, y)))
    if hasattr(model, "noise_matrix_"):
        assert model.label_issues_.to_frame()["given_label"].sort_index().tolist() == y


@pytest.mark.parametrize("make", ESTIMATORS, ids=name_of)
def test_pickles_hold_plain_data_under_the_public_name(make):
    X, y = make_data(n_rows=2000, n_features=50)
    stored = pickle.dumps(make().fit(pd.DataFrame(X), pd.Series(y)), protocol=2)
    names = {arg for op, arg, _ in pickletools.genops(stored) if op.name == "GLOBAL"}
    foreign = {
        n for n in names if not n.startswith(("numpy", "_codecs", "__builtin__"))
    }
    assert foreign == {f"sk_bitempered {name_of(make)}"}
    assert len(stored) < X.nbytes / 5
    assert np.isfinite(pickle.loads(stored).predict_proba(X)).all()
